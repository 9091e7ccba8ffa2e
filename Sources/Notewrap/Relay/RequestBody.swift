import NotewrapSupport

/// A request's bytes, in parts that need never be joined.
package struct RequestBody {
    package let parts: [Bytes]

    package init(parts: [Bytes]) { self.parts = parts }

    package init(_ bytes: Bytes) { parts = [bytes] }

    package var count: Int { parts.reduce(0) { $0 + $1.count } }

    package var joined: Bytes { parts.reduce(into: []) { $0 += $1 } }

    /// Fills the buffer from this offset on, and returns how many bytes there were for that.
    func copy(from offset: Int, into buffer: UnsafeMutableRawBufferPointer) -> Int {
        var (skipped, filled): (Int, Int) = (offset, 0)
        for part in parts where filled < buffer.count {
            let wanted: ArraySlice<UInt8> = part.dropFirst(skipped).prefix(buffer.count - filled)
            wanted.withUnsafeBytes { UnsafeMutableRawBufferPointer(rebasing: buffer[filled...]).copyMemory(from: $0) }
            filled += wanted.count
            skipped = max(skipped - part.count, 0)
        }
        return filled
    }
}
