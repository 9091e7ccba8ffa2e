import Notewrap
import NotewrapSupport

/// What a search found, in no order.
package struct SearchResult<Match: Sendable>: Sendable {
    package fileprivate(set) var hits: [(path: NotePath, match: Match)] = []
    /// The notes that were over the size limit, and were not searched.
    package fileprivate(set) var tooLarge: [NotePath] = []
}

/// Searches the notes, with the folder's changes taken in.
package struct MirroredSearch {
    private let vault: Vault

    package init(_ vault: Vault) { self.vault = vault }

    /// Shows `find` the notes that are text, until it has found `limit` matches in all.
    ///
    /// - Parameter find: Gets a text, and the most matches that it may return.
    /// - Throws: ``PathRefusal/noSuchFolder(_:)``.
    package func search<Match: Sendable>(
        under folder: NotePath?, limit: Int, sizeLimit: Int, find: @escaping @Sendable (Bytes, Int) -> [Match]
    ) async throws -> Reported<SearchResult<Match>> {
        try await vault.mirrored { store in
            if let folder, try store.index.note(at: folder) == nil, try !store.index.hasChildren(folder) {
                throw PathRefusal.noSuchFolder(folder)
            }
            let notes = try Self.inReadingOrder(folder.map(store.notebook.notes) ?? store.index.all(), store.contents)
            let reader = ContentReader(store.contents)
            var result = SearchResult<Match>()
            for note in notes where result.hits.count < limit {
                try store.errand.cancellation.check()
                do {
                    let text = try Self.text(of: note.content, from: reader, sizeLimit: sizeLimit)
                    result.hits += find(text, limit - result.hits.count).map { (note.path, $0) }
                } catch let reason as Unsearchable {
                    if reason == .large { result.tooLarge.append(note.path) }
                }
            }
            return result
        }
    }

    private enum Unsearchable: Error { case binary, large }

    /// Many notes share a container, which is opened once if they are read together.
    private static func inReadingOrder(_ notes: [NoteRecord], _ contents: ContentStore) throws -> [NoteVersion] {
        var order: [Container?] = []
        var groups: [Container?: [NoteVersion]] = [:]
        for note in notes where note.version.kind != .folder {
            let container = try contents.pieces(of: note.version.content)?.first?.container
            if groups[container] == nil { order.append(container) }
            groups[container, default: []].append(note.version)
        }
        return order.flatMap { groups[$0] ?? [] }
    }

    private static func text(of content: Content, from reader: ContentReader, sizeLimit: Int) throws -> Bytes {
        var text: Bytes = []
        try reader.read(content) { piece in
            guard !piece.contains(0) else { throw Unsearchable.binary }
            guard content.size <= sizeLimit else { throw Unsearchable.large }
            text += piece
        }
        return text
    }
}
