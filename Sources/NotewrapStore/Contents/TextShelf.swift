import NotewrapSupport

/// Reads and stores the texts of many merges. Texts that lie together are opened once, and results are sealed together.
final class TextShelf {
    private let contents: ContentStore
    private let reader: ContentReader
    private var writer: PackWriter?
    private var unfinished: Set<Content> = []

    init(_ contents: ContentStore) {
        self.contents = contents
        reader = ContentReader(contents)
    }

    /// False for an attachment too.
    func has(_ content: Content) throws -> Bool {
        try unfinished.contains(content) || contents.pieces(of: content, as: .text) != nil
    }

    func bytes(of content: Content) throws -> Bytes {
        if unfinished.contains(content) { try finish() }
        return try reader.bytes(of: content)
    }

    func add(_ bytes: Bytes) throws -> Content {
        let writer = try writer ?? contents.makeWriter()
        self.writer = writer
        let content = try writer.add(bytes)
        unfinished.insert(content)
        return content
    }

    /// What was added can be read elsewhere only after this.
    func finish() throws {
        try writer?.finish()
        unfinished = []
    }
}
