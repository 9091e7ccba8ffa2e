import COpenSSL
import NotewrapSupport

/// Immutable secret bytes, wiped when the last reference goes. They never appear in a description or a mirror.
///
/// Those of a key's size are locked against swap, where the system allows.
package final class SecretBytes: @unchecked Sendable, Equatable, CustomStringConvertible, CustomReflectable {
    private let buffer: UnsafeMutableRawBufferPointer
    private let isInArena: Bool

    package init(count: Int, filling fill: (UnsafeMutableRawBufferPointer) throws -> Void) rethrows {
        let slot = LockedArena.take(count)
        (buffer, isInArena) = (slot ?? .allocate(byteCount: count, alignment: 8), slot != nil)
        buffer.initializeMemory(as: UInt8.self, repeating: 0)
        try fill(buffer)
    }

    package convenience init(_ bytes: some Collection<UInt8>) {
        self.init(count: bytes.count) { $0.copyBytes(from: bytes) }
    }

    package convenience init(_ bytes: UnsafeRawBufferPointer) {
        self.init(count: bytes.count) { $0.copyMemory(from: bytes) }
    }

    /// Takes the bytes and wipes the array that held them.
    package convenience init(wiping bytes: inout Bytes) {
        self.init(bytes)
        bytes.wipe()
    }

    deinit {
        OPENSSL_cleanse(buffer.baseAddress, buffer.count)
        if isInArena { LockedArena.giveBack(buffer) } else { buffer.deallocate() }
    }

    package var count: Int { buffer.count }

    package func withUnsafeBytes<Result>(_ body: (UnsafeRawBufferPointer) throws -> Result) rethrows -> Result {
        try withExtendedLifetime(self) { try body(UnsafeRawBufferPointer(buffer)) }
    }

    /// Lends the bytes as an array, and wipes it afterwards.
    package func withBytes<Result>(_ body: (Bytes) throws -> Result) rethrows -> Result {
        var copy = withUnsafeBytes { Bytes($0) }
        defer { copy.wipe() }
        return try body(copy)
    }

    /// Compares in constant time.
    package static func == (left: SecretBytes, right: SecretBytes) -> Bool {
        left.count == right.count && CRYPTO_memcmp(left.buffer.baseAddress, right.buffer.baseAddress, left.count) == 0
    }

    package var description: String { "<secret>" }
    package var customMirror: Mirror { Mirror(self, children: []) }
}

extension Array where Element == UInt8 {
    package mutating func wipe() { withUnsafeMutableBytes { OPENSSL_cleanse($0.baseAddress, $0.count) } }
}
