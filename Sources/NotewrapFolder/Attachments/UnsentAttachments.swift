import NotewrapStore
import NotewrapSupport

/// Takes into the database what has yet to be sent, before the files that have it are out of reach. The caller commits.
struct UnsentAttachments {
    private let index: NoteIndex
    private let contents: ContentStore

    init(_ store: Store) {
        index = store.index
        contents = store.contents
    }

    func letGoOfFolder() throws {
        try store { _ in true }
        try contents.files.forgetPaths()
    }

    /// A conflict copy or a rename may need the bytes of a file that a rule has come to ignore.
    func letGo(of files: [FileBase]) throws {
        let leaving = Set(try files.map(\.note.version.content).filter(contents.files.has))
        if !leaving.isEmpty { try store(where: leaving.contains) }
    }

    private func store(where isLeaving: (Content) -> Bool) throws {
        let (reader, writer) = (ContentReader(contents), try contents.makeWriter())
        for content in try index.unsentEdits().flatMap({ $0.ancestry.parents + [$0.new?.content ?? .empty] })
        where try isLeaving(content) && contents.pieces(of: content) == nil {
            do {
                try reader.read(content, into: { try writer.place($0, as: Content(of: Bytes($0)), kind: .attachment) })
            } catch is Unfetched {
                // Its file has changed or gone, as its user wished.
            }
        }
        try writer.finish()
    }
}
