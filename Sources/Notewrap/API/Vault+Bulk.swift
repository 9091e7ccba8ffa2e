import FoundationEssentials
import NotewrapSupport

/// A note with its first bytes, for a row in a list.
public struct NoteSummary: Identifiable, Equatable, Sendable {
    public let info: NoteInfo
    /// It may end in the middle of a character.
    public let prefix: Data

    /// For previews and tests.
    public init(info: NoteInfo, prefix: Data) {
        self.info = info
        self.prefix = prefix
    }

    public var id: Note.ID { info.id }

    /// The prefix as UTF-8, without a byte-order mark or a character that was cut short. Nil if it is no text.
    public var text: String? {
        guard !prefix.contains(0) else { return nil }
        let bytes = prefix.starts(with: "\u{feff}".utf8) ? prefix.dropFirst(3) : prefix
        return (0...(prefix.count < info.size ? 3 : 0)).lazy
            .compactMap { String(validating: bytes.dropLast($0), as: UTF8.self) }.first
    }
}

/// A note that a search has found.
public struct SearchHit: Identifiable, Equatable, Sendable {
    /// A line that has the text.
    public struct Line: Equatable, Sendable {
        /// From 1.
        public let number: Int
        /// The line, or 300 characters around the match.
        public let text: String

        /// For previews and tests.
        public init(number: Int, text: String) {
            self.number = number
            self.text = text
        }
    }

    public let info: NoteInfo
    /// Empty if only the note's path has the text.
    public let lines: [Line]

    /// For previews and tests.
    public init(info: NoteInfo, lines: [Line]) {
        self.info = info
        self.lines = lines
    }

    public var id: Note.ID { info.id }
}

extension Vault {
    private static let prefixLimit: Int = 65_536

    /// Every note, or those in a folder, with their first bytes, in the order of their paths.
    ///
    /// - Parameter prefix: How many bytes of each, up to 65,536.
    public func summaries(under folder: NotePath? = nil, prefix: Int = 256) async throws -> [NoteSummary] {
        try await summaries(prefix: prefix) { try $0.notebook.files(under: folder) }
    }

    /// The same for some notes, in the order given. Those that are gone are left out.
    public func summaries(of ids: [Note.ID], prefix: Int = 256) async throws -> [NoteSummary] {
        try await summaries(prefix: prefix) { store in
            try ids.compactMap { try store.index.record(of: $0.value) }.filter { $0.version.kind != .folder }
        }
    }

    /// The notes that have this text in a line or in their path, in the order of their paths. The two spellings of `é`
    /// are the same to it. Of a note over 64 MiB, or one that holds a NUL, only the path is searched.
    ///
    /// - Parameter text: One line, taken literally. Every note has the empty text in its path.
    /// - Parameter linesInEach: The most lines to give for one note.
    public func search(_ text: String, under folder: NotePath? = nil, matchingCase: Bool = false, linesInEach: Int = 3)
        async throws -> [SearchHit]
    {
        let pattern = try Self.pattern(for: text, matchingCase: matchingCase, linesInEach: linesInEach)
        return try await read { store in
            let notes = try store.notebook.files(under: folder)
            let origin = try store.origin
            guard !text.isEmpty else { return notes.map { SearchHit(info: NoteInfo($0, origin: origin), lines: []) } }
            let findings = try store.bulkReader.search(notes, for: pattern, linesInEach: linesInEach)
            return zip(notes, findings).compactMap { note, found in
                let lines = (found ?? []).map { SearchHit.Line(number: $0.line, text: $0.text.text) }
                guard !lines.isEmpty || !pattern.matches(in: note.version.path.bytes, limit: 1).isEmpty else {
                    return nil
                }
                return SearchHit(info: NoteInfo(note, origin: origin), lines: lines)
            }
        }
    }

    static func pattern(for text: String, matchingCase: Bool, linesInEach: Int) throws -> SearchPattern {
        guard !text.utf8.contains(.lineFeed), linesInEach > 0 else {
            throw VaultError(.invalidInput, "Search for one line of text, and ask for at least one line of each note.")
        }
        return SearchPattern(Bytes(text.utf8), ignoresCase: !matchingCase)
    }

    private func summaries(prefix: Int, of choose: @escaping @Sendable (Store) throws -> [NoteRecord]) async throws
        -> [NoteSummary]
    {
        guard (0...Self.prefixLimit).contains(prefix) else {
            throw VaultError(.invalidInput, "A prefix has 0 to \(Self.prefixLimit) bytes. For more, read the note.")
        }
        return try await read { store in
            let notes = try choose(store)
            let origin = try store.origin
            return zip(notes, try store.bulkReader.prefixes(of: notes, count: prefix)).map {
                NoteSummary(info: NoteInfo($0, origin: origin), prefix: Data($1))
            }
        }
    }
}
