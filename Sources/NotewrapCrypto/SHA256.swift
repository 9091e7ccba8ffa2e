import COpenSSL
import NotewrapSupport

/// A SHA-256 hash.
package struct Digest: FixedBytes {
    package let storage: Bytes32

    package init(storage: Bytes32) { self.storage = storage }

    package init(of bytes: Bytes) { self = bytes.withUnsafeBytes { Digest(of: $0) } }

    package init(of bytes: UnsafeRawBufferPointer) {
        self.init { output in
            mustSucceed(EVP_Digest(bytes.baseAddress, bytes.count, output.start, nil, Algorithms.sha256, nil))
        }
    }

    package func hash(into hasher: inout Hasher) { hasher.combine(storage.low.first) }
}

/// SHA-256 of data that arrives in parts.
package final class SHA256 {
    private let context: OpaquePointer? = EVP_MD_CTX_new()

    package init() { mustSucceed(context == nil ? 0 : EVP_DigestInit_ex(context, Algorithms.sha256, nil)) }

    deinit { EVP_MD_CTX_free(context) }

    package func update(_ bytes: ArraySlice<UInt8>) {
        bytes.withUnsafeBytes { mustSucceed(EVP_DigestUpdate(context, $0.baseAddress, $0.count)) }
    }

    package func finish() -> Digest { Digest { mustSucceed(EVP_DigestFinal_ex(context, $0.start, nil)) } }
}

/// Hashing fails only when memory runs out, where every Swift allocation ends the process too.
private func mustSucceed(_ status: Int32) { precondition(status == 1, "OpenSSL could not compute SHA-256") }

/// Fetched once: OpenSSL 3 would otherwise look an algorithm up, under a lock, on every use.
enum Algorithms {
    nonisolated(unsafe) static let sha256: OpaquePointer? = EVP_MD_fetch(nil, "SHA256", nil)
    nonisolated(unsafe) static let aes256GCM: OpaquePointer? = EVP_CIPHER_fetch(nil, "AES-256-GCM", nil)
}

/// Has OpenSSL set itself up, which takes milliseconds that another thread can spend.
package func warmUpOpenSSL() { withExtendedLifetime((Algorithms.sha256, Algorithms.aes256GCM, HMAC.Hash.sha512)) {} }
