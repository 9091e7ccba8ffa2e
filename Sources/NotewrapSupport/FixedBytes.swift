/// A public value of a fixed size, held without a heap allocation: a hash, a public key or an ID.
@usableFromInline package protocol FixedBytes: BinaryCodable, Hashable, Comparable, Sendable, CustomStringConvertible {
    associatedtype Storage: BitwiseCopyable
    var storage: Storage { get }
    init(storage: Storage)
}

package struct Bytes16: Hashable, Sendable, BitwiseCopyable {
    package var first: UInt64 = 0
    package var second: UInt64 = 0

    package init() {}
}

package struct Bytes32: Hashable, Sendable, BitwiseCopyable {
    package var low: Bytes16 = Bytes16()
    package var high: Bytes16 = Bytes16()

    package init() {}
}

extension FixedBytes {
    @inlinable package static var byteCount: Int { MemoryLayout<Storage>.size }

    @inlinable package init?(bytes: Bytes) {
        guard bytes.count == Self.byteCount else { return nil }
        self.init(storage: bytes.withUnsafeBytes { $0.loadUnaligned(as: Storage.self) })
    }

    /// Makes a value whose bytes `fill` writes.
    @inlinable package init(filling fill: (UnsafeMutableRawBufferPointer) throws -> Void) rethrows {
        self.init(
            storage: try withUnsafeTemporaryAllocation(byteCount: Self.byteCount, alignment: 8) { buffer in
                buffer.initializeMemory(as: UInt8.self, repeating: 0)
                try fill(buffer)
                return buffer.loadUnaligned(as: Storage.self)
            })
    }

    @inlinable package static var zero: Self { Self { _ in } }

    @inlinable package var bytes: Bytes { withUnsafeBytes(of: storage) { Bytes($0) } }

    package var description: String { bytes.hex }

    @inlinable package init(from reader: inout ByteReader) throws {
        self.init(storage: try reader.withFixed(Self.byteCount) { $0.loadUnaligned(as: Storage.self) })
    }

    @inlinable package func write(to writer: inout ByteWriter) { withUnsafeBytes(of: storage) { writer.fixed($0) } }

    @inlinable package static func < (left: Self, right: Self) -> Bool {
        withUnsafeBytes(of: left.storage) { first in
            withUnsafeBytes(of: right.storage) { first.lexicographicallyPrecedes($0) }
        }
    }
}
