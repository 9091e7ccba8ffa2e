import NotewrapCrypto
import NotewrapSupport

/// Writes a device's backup as a stream of frames.
final class FrameWriter {
    private let output: CobblestoneStream.Sink
    private var pending: Bytes = []
    private var count: Int = 0
    /// Blobs take turns between two sums, so that damage across the border of two neighbours can still be undone.
    private var parities: [Parity] = [Parity(), Parity()]
    private(set) var size: Int = 0

    init(output: @escaping CobblestoneStream.Sink) { self.output = output }

    func write(_ kind: Frame.Kind, _ payload: Bytes) throws { try write(Frame(kind, payload: payload), payload) }

    /// Writes a blob that parity will cover. False, with nothing written, if it is not the blob with that hash.
    func write(blob: Bytes, named hash: Digest) throws -> Bool {
        let frame = Frame(.object, payload: blob)
        guard frame.hash == hash else { return false }
        try write(frame, blob)
        parities.swapAt(0, 1)
        parities[1].add(blob, hash: hash)
        if parities[0].members.count == Parity.memberLimit { try writeParities() }
        return true
    }

    func writeParities() throws {
        for parity in parities where !parity.members.isEmpty { try write(.parity, parity.encoded) }
        parities = [Parity(), Parity()]
    }

    func finish() throws {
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
