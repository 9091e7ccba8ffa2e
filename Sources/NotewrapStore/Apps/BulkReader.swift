import NotewrapSupport
import Synchronization

/// Reads many notes on all workers. Those that share a container are read together, so that it is opened once.
///
/// Nothing is fetched: an attachment that is not on this device counts as empty.
package struct BulkReader {
    package static let searchSizeLimit: Int = 64 << 20

    let contents: ContentStore
    let cancellation: Cancellation

    /// The first bytes of each note.
    package func prefixes(of notes: [NoteRecord], count: Int) throws -> [Bytes] {
        guard count > 0 else { return notes.map { _ in [] } }
        return try map(notes) { content, reader in
            var start: Bytes = []
            try reader.read(
                content,
                while: {
                    start += $0.prefix(count - start.count)
                    return start.count < count
                })
            return start
        }.map { $0 ?? [] }
    }

    /// The lines of each note, or nil if it is too large. What holds a NUL is no text, and has no lines.
    ///
    /// - Parameter total: No more notes are searched once about so many lines have been found.
    package func search(_ notes: [NoteRecord], for pattern: SearchPattern, linesInEach: Int, total: Int = .max) throws
        -> [[SearchPattern.Match]?]
    {
        let found = Atomic(0)
        return try map(notes) { content, reader -> [SearchPattern.Match]? in
            guard found.load(ordering: .relaxed) < total else { return [] }
            var text: Bytes = []
            var isText = true
            try reader.read(
                content,
                while: { bytes in
                    isText = !bytes.contains(0)
                    text += bytes
                    return isText && content.size <= Self.searchSizeLimit
                })
            guard isText else { return [] }
            guard content.size <= Self.searchSizeLimit else { return nil }
            let lines = pattern.matches(in: text, limit: linesInEach)
            found.add(lines.count, ordering: .relaxed)
            return lines
        }.map { $0 ?? [] }
    }

    /// Nil for a note that is not on this device.
    private func map<Result>(_ notes: [NoteRecord], _ transform: (Content, ContentReader) throws -> Result) throws
        -> [Result?]
    {
        let containers = try notes.map { try contents.pieces(of: $0.version.content)?.first?.container }
        let groups = Array(Dictionary(grouping: notes.indices) { containers[$0] }.values)
        let results = try contents.environment.map(
            groups, with: { ContentReader(contents) },
            { group, reader in
                try group.map { number -> Result? in
                    try cancellation.check()
                    do {
                        return try transform(notes[number].version.content, reader)
                    } catch is Unfetched {
                        return nil
                    }
                }
            })
        let flat = Array(results.joined())
        var order = [Int](repeating: 0, count: notes.count)
        for (number, place) in groups.joined().enumerated() { order[place] = number }
        return order.map { flat[$0] }
    }
}
