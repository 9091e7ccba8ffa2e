import NotewrapCrypto
import NotewrapSupport

/// Writes a device's backup as a stream of frames.
final class FrameWriter {
    /// No two parts of a sum come closer than this, so that a disk's lost sector costs it one at most.
    private static let sector: Int = 4096

    private let output: CobblestoneStream.Sink
    private var pending: Bytes = []
    private var count: Int = 0
    /// The sums that are not written yet, each with the end of its last member.
    private var sums: [(parity: Parity, end: Int)] = []
    private(set) var size: Int = 0

    init(output: @escaping CobblestoneStream.Sink) { self.output = output }

    func write(_ kind: Frame.Kind, _ payload: Bytes) throws { try write(Frame(kind, payload: payload), payload) }

    /// Writes a blob that parity will cover. False, with nothing written, if it is not the blob with that hash.
    func write(blob: Bytes, named hash: Digest) throws -> Bool {
        let frame = Frame(.object, payload: blob)
        guard frame.hash == hash else { return false }
        let open = sums.firstIndex { !$0.parity.isFull && $0.end + Self.sector <= size } ?? sums.count
        if open == sums.count { sums.append((Parity(), 0)) }
        try write(frame, blob)
        sums[open].parity.add(blob, hash: hash)
        sums[open].end = size
        while let due = sums.firstIndex(where: { $0.parity.isFull && $0.end + Self.sector <= size }) {
            try write(.parity, sums.remove(at: due).parity.encoded)
        }
        return true
    }

    /// Call this a sector or more after the last blob.
    func finish() throws {
        for sum in sums { try write(.parity, sum.parity.encoded) }
        try write(.end, count.encoded)
        try drain()
    }

    private func write(_ frame: Frame, _ payload: Bytes) throws {
        pending += frame.head
        pending += payload
        (count, size) = (count + 1, size + Frame.headSize + payload.count)
        if pending.count >= 65_536 { try drain() }
    }

    private func drain() throws {
        try pending.withUnsafeBytes(output)
        pending.removeAll(keepingCapacity: true)
    }
}
