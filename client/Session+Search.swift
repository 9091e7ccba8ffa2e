import Notewrap
import NotewrapCommandLine
import NotewrapSupport
import NotewrapSystem

extension Session {
    private typealias Hit = (path: NotePath, match: SearchPattern.Match)

    private static let hitLimit: Int = 100_000
    private static let searchSizeLimit: Int = 64 << 20

    func search() async throws {
        let text = arguments.operands[0]
        guard !text.isEmpty, !text.contains(0x0a) else { throw UsageError("Give one line of text to search for.") }
        let pattern = SearchPattern(text, ignoresCase: !arguments.has(Options.matchCase))
        let folder = arguments.operands.count < 2 || ["", "."].contains(path(1)) ? nil : path(1)
        let hits = try await mirrored { replica in
            if let folder, try replica.index.note(at: folder) == nil, try !replica.index.hasChildren(folder) {
                throw VaultError(
                    .notFound, "There is no folder \(folder). To search for several words, put them in quotes.")
            }
            return try Self.hits(of: pattern, in: folder.map(replica.notes) ?? replica.index.all(), of: replica)
        }
        if hits.isEmpty, !console.wantsJSON { console.tell("No note has that text.") }
        try console.listing(
            .array(
                hits.map {
                    JSON(JSON.path($0.path), ["line": .number($0.match.line), "text": .string($0.match.text.text)])
                }),
            hits.map {
                Colour.cyan.paint("\($0.path):\($0.match.line):", for: .standardOutput)
                    + $0.match.text.printableWithTabs
            })
    }

    private static func hits(of pattern: SearchPattern, in notes: [NoteRecord], of replica: Replica) throws -> [Hit] {
        // Many notes share a container, which is opened once if they are read together.
        var (order, groups): ([Container?], [Container?: [NoteVersion]]) = ([], [:])
        for note in notes where note.version.kind != .folder {
            let container = try replica.contents.pieces(of: note.version.content)?.first?.container
            if groups[container] == nil { order.append(container) }
            groups[container, default: []].append(note.version)
        }
        let reader = ContentReader(replica.contents)
        var hits: [Hit] = []
        for note in order.lazy.flatMap({ groups[$0] ?? [] }) where hits.count <= hitLimit {
            try replica.cancellation.check()
            guard let text = try text(of: note, from: reader, report: &replica.report) else { continue }
            hits += pattern.matches(in: text, limit: hitLimit + 1 - hits.count).map { (note.path, $0) }
        }
        if hits.count > hitLimit {
            replica.report.warn("Only \(hitLimit) of the lines are shown. Search for more text, or in one folder.")
        }
        return hits.prefix(hitLimit).sorted { ($0.path, $0.match.line) < ($1.path, $1.match.line) }
    }

    /// Nil for a file with a NUL byte, which is no text, and for one that is too large.
    private static func text(of note: NoteVersion, from reader: ContentReader, report: inout SyncReport) throws
        -> Bytes?
    {
        enum Skip: Error { case binary, large }
        var text: Bytes = []
        do {
            try reader.read(note.content) { piece in
                guard !piece.contains(0) else { throw Skip.binary }
                guard note.content.size <= searchSizeLimit else { throw Skip.large }
                text += piece
            }
            return text
        } catch let reason as Skip {
            if reason == .large {
                report.warn("\(note.path) is over \(searchSizeLimit >> 20) MiB, and was not searched.")
            }
            return nil
        }
    }
}
