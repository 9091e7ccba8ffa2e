import NotewrapProtocol
import NotewrapSupport

/// The plaintext of a checkpoint's body. Its manifest lists every note, and cites only blobs.
package struct CheckpointBody: Sendable, BinaryCodable {
    /// The entry after which the vault was so: the one just before, or the cut of the prune that follows.
    package var revision: Int
    package var body: ChangeBody

    package init(revision: Int, body: ChangeBody) { (self.revision, self.body) = (revision, body) }

    package init(from reader: inout ByteReader) throws {
        self.init(revision: try reader.number(), body: try reader.value())
    }

    package func write(to writer: inout ByteWriter) {
        writer.number(revision)
        writer.value(body)
    }
}

/// A stretch of the log that a device has not replayed, but taken from a checkpoint.
package struct Gap: Equatable, Sendable, BinaryCodable {
    /// The last entry before the stretch.
    package let start: Int
    /// Its last entry.
    package let end: Int
    package let checkpoint: Int
    /// The notes that were there at the start, and not at the end.
    package let removed: [NoteID]

    package init(start: Int, end: Int, checkpoint: Int, removed: [NoteID]) {
        (self.start, self.end, self.checkpoint, self.removed) = (start, end, checkpoint, removed)
    }

    /// Whether the state of the vault in that revision is unknown.
    package func hides(_ revision: Int) -> Bool { start < revision && revision < end }

    package init(from reader: inout ByteReader) throws {
        try self.init(start: reader.number(), end: reader.number(), checkpoint: reader.number(), removed: reader.list())
    }

    package func write(to writer: inout ByteWriter) {
        for number in [start, end, checkpoint] { writer.number(number) }
        writer.list(removed)
    }
}

/// What it costs a new device to take something in, counted in bytes of content that take about as long.
package enum ReplayCost {
    package static let entry: Int = 8192
    package static let note: Int = 512

    package static func of(_ manifest: Manifest) -> Int {
        manifest.changes.reduce(entry) { total, change in
            change.parents.reduce(total + note + of(change.version?.content ?? .empty, change.pieces)) {
                $0 + of($1.content, $1.pieces)
            }
        }
    }

    /// A difference is hardly downloaded, and only applied and hashed.
    private static func of(_ content: Content, _ pieces: [Piece]) -> Int {
        guard case .difference(let difference)? = pieces.first?.container else { return content.size }
        return difference.patchSize + content.size / 64
    }
}
