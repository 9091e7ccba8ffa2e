import NotewrapSupport
import Synchronization

/// Reads many notes on all workers. Those that share a container are read together, so that it is opened once.
package struct BulkReader {
    package static let searchSizeLimit: Int = 64 << 20

    let contents: ContentStore
    let cancellation: Cancellation

    /// The first bytes of each note.
    package func prefixes(of notes: [NoteRecord], count: Int) throws -> [Bytes] {
        guard count > 0 else { return notes.map { _ in [] } }
        return try map(notes) { _, pieces, reader in
            var start: Bytes = []
            for piece in pieces where start.count < count {
                start += try reader.read(piece).prefix(count - start.count)
            }
            return start
        }
    }

    /// The lines of each note, or nil if it is too large. What holds a NUL is no text, and has no lines.
    ///
    /// - Parameter total: No more notes are searched once about so many lines have been found.
    package func search(_ notes: [NoteRecord], for pattern: SearchPattern, linesInEach: Int, total: Int = .max) throws
        -> [[SearchPattern.Match]?]
    {
        let found = Atomic(0)
        return try map(notes) { content, pieces, reader in
            guard found.load(ordering: .relaxed) < total else { return [] }
            var text: Bytes = []
            for piece in pieces {
                let bytes = try reader.read(piece)
                guard !bytes.contains(0) else { return [] }
                guard content.size <= Self.searchSizeLimit else { return nil }
                text += bytes
            }
            let lines = pattern.matches(in: text, limit: linesInEach)
            found.add(lines.count, ordering: .relaxed)
            return lines
        }
    }

    private func map<Result>(_ notes: [NoteRecord], _ transform: (Content, [Piece], PieceReader) throws -> Result)
        throws
        -> [Result]
    {
        let pieces = try notes.map { try contents.requirePieces(of: $0.version.content) }
        let groups = Array(Dictionary(grouping: notes.indices) { pieces[$0].first?.container }.values)
        let results = try contents.environment.map(
            groups, with: { PieceReader(contents) },
            { group, reader in
                try cancellation.check()
                return try group.map { try transform(notes[$0].version.content, pieces[$0], reader) }
            })
        let flat = Array(results.joined())
        var order = [Int](repeating: 0, count: notes.count)
        for (number, place) in groups.joined().enumerated() { order[place] = number }
        return order.map { flat[$0] }
    }
}
