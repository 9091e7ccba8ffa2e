import NotewrapCrypto
import NotewrapSupport
import Synchronization

/// Knows a chunk again that this process has hashed, by a checksum that costs a fifth of the hash. Workers may share it.
///
/// The checksum is GMAC. Neither it nor its key leaves memory, so one nonce serves for all.
final class HashedChunks: Sendable {
    /// About 64 GiB of files, in 10 MB.
    private static let limit: Int = 1 << 17

    private let key: Bytes = SystemRandom().bytes(32)
    private let checksums: Mutex<[Content: Bytes]> = Mutex([:])

    func note(_ bytes: ArraySlice<UInt8>, as chunk: Content) throws {
        let checksum = try checksum(of: bytes)
        checksums.withLock {
            if $0.count >= Self.limit { $0 = [:] }
            $0[chunk] = checksum
        }
    }

    func matches(_ bytes: Bytes, _ chunk: Content) -> Bool {
        let known = checksums.withLock { $0[chunk] }
        return (known != nil && known == (try? checksum(of: bytes[...]))) || Content(of: bytes) == chunk
    }

    private func checksum(of bytes: ArraySlice<UInt8>) throws -> Bytes {
        try AESGCM(key: SecretBytes(key)).tag(of: bytes, nonce: Bytes(repeating: 0, count: AESGCM.nonceSize))
    }
}
