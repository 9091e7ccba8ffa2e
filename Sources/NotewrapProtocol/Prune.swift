import NotewrapCrypto
import NotewrapSupport

/// The clear body of a prune. The entry just before it is the checkpoint that stands in for the history up to the cut.
package struct Prune: Equatable, Sendable, BinaryCodable {
    /// The last entry whose changes may go.
    package var cut: Int
    /// Unsealed blobs, each a run of hashes. Of the blobs that earlier entries added, only those stay.
    package var keepLists: [Digest]

    package init(cut: Int, keepLists: [Digest]) { (self.cut, self.keepLists) = (cut, keepLists) }

    package init(from reader: inout ByteReader) throws {
        self.init(cut: try reader.number(), keepLists: try reader.list(max: Limits.blobsInEntry))
    }

    package func write(to writer: inout ByteWriter) {
        writer.number(cut)
        writer.list(keepLists)
    }

    /// The contents of the lists that keep these blobs.
    package static func lists(keeping blobs: Set<Digest>) -> [Bytes] {
        blobs.sorted().batches(limit: Limits.blob / Digest.byteCount).map { $0.flatMap(\.bytes) }
    }

    /// The blobs that stay, or nil if `load` lacks one of the lists.
    package func keptBlobs(load: (Digest) throws -> Bytes?) throws -> Set<Digest>? {
        var kept = Set(keepLists)
        for hash in keepLists {
            guard let list = try load(hash) else { return nil }
            var reader = ByteReader(list)
            while reader.remaining >= Digest.byteCount { kept.insert(try reader.value()) }
        }
        return kept
    }
}

/// Where a log's latest prune is, and what it cut.
package struct PruneMark: Equatable, Sendable, BinaryCodable {
    package let sequence: Int
    package let cut: Int

    package init(sequence: Int, cut: Int) { (self.sequence, self.cut) = (sequence, cut) }

    package var checkpoint: Int { sequence - 1 }

    /// Whether the entry's body may be deleted.
    package func supersedes(_ header: Header) -> Bool { header.kind.isSealed && header.sequence <= cut }
    package init(from reader: inout ByteReader) throws {
        self.init(sequence: try reader.number(), cut: try reader.number())
    }

    package func write(to writer: inout ByteWriter) {
        writer.number(sequence)
        writer.number(cut)
    }
}
