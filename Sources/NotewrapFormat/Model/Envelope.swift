import CZstd
import NotewrapSupport

/// What is sealed in a body or a blob: the data, compressed if that helps, then zeros that hide its size.
package enum Envelope {
    private static let smallest: Int = 1024

    package static func pack(_ data: Bytes, compress: Bool = true) -> Bytes {
        let parts = parts(of: data[...], compress: compress)
        var packed: Bytes = []
        packed.reserveCapacity(parts.reduce(0) { $0 + $1.count })
        for part in parts { packed += part }
        return packed
    }

    /// Joined, they are what `pack` gives.
    static func parts(of data: ArraySlice<UInt8>, compress: Bool = true) -> [ArraySlice<UInt8>] {
        let compressed = compress ? Self.compress(data) : nil
        let stored = compressed?[...] ?? data
        let header = ByteWriter.build { writer in
            writer.flag(compressed != nil)
            writer.number(data.count)
            writer.number(stored.count)
        }
        let size = header.count + stored.count
        return [header[...], stored, ArraySlice(repeating: 0, count: paddedSize(size) - size)]
    }

    /// Never produces more than `limit` bytes, whatever the compressed data claims.
    package static func unpack(_ packed: Bytes, limit: Int) throws -> Bytes {
        var reader = ByteReader(packed)
        let (isCompressed, size, stored) = (try reader.flag(), try reader.number(max: limit), try reader.bytes())
        guard packed.suffix(reader.remaining).allSatisfy({ $0 == 0 }) else {
            throw FormatError("the padding is not zero")
        }
        let data =
            !isCompressed
            ? stored
            : Bytes(unsafeUninitializedCapacity: size) { buffer, count in
                let result = ZSTD_decompress(buffer.baseAddress, size, stored, stored.count)
                count = ZSTD_isError(result) == 0 ? result : 0
            }
        guard data.count == size else { throw FormatError("the data does not have the size that it states") }
        return data
    }

    /// Padmé: only the top few bits of a size are left, at a cost of at most about 6% for these sizes.
    package static func paddedSize(_ size: Int) -> Int {
        guard size > smallest else { return smallest }
        let exponent = Int.bitWidth - 1 - size.leadingZeroBitCount
        let mask = (1 << (exponent - (Int.bitWidth - exponent.leadingZeroBitCount))) - 1
        return (size + mask) & ~mask
    }

    /// Whether sixteen samples of large data all have their bytes spread as evenly as compressed or encrypted data has.
    private static func looksRandom(_ data: ArraySlice<UInt8>) -> Bool {
        guard data.count >= 64 << 10 else { return false }
        return stride(from: data.startIndex, through: data.endIndex - 1024, by: data.count / 16).allSatisfy { start in
            withUnsafeTemporaryAllocation(of: Int32.self, capacity: 256) { counts in
                counts.initialize(repeating: 0)
                data[start..<start + 1024].withUnsafeBytes { for byte in $0 { counts[Int(byte)] &+= 1 } }
                // About 5,100 for random bytes, and ten times that for prose.
                return counts.reduce(0) { $0 &+ $1 &* $1 } < 6500
            }
        }
    }

    private static func compress(_ data: ArraySlice<UInt8>) -> Bytes? {
        guard data.count > smallest - 8, !looksRandom(data) else { return nil }
        // An output that would not be smaller does not fit, and fails.
        let output = Bytes(unsafeUninitializedCapacity: data.count) { buffer, count in
            let result = data.withUnsafeBytes {
                ZSTD_compress(buffer.baseAddress, $0.count - 1, $0.baseAddress, $0.count, 3)
            }
            count = ZSTD_isError(result) == 0 ? result : 0
        }
        return output.isEmpty ? nil : output
    }
}
