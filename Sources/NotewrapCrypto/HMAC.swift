import COpenSSL
import NotewrapSupport

/// RFC 2104, on an OpenSSL context that is wiped with this object.
package final class HMAC {
    struct Hash: @unchecked Sendable {
        static let sha256: Hash = Hash("SHA256", size: 32)
        static let sha512: Hash = Hash("SHA512", size: 64)

        let size: Int
        /// Has its digest set, and is only ever copied.
        fileprivate let template: OpaquePointer?

        private init(_ name: String, size: Int) {
            let context = EVP_MAC_fetch(nil, "HMAC", nil).flatMap(EVP_MAC_CTX_new)
            let isSet = "digest".withCString { key in
                name.withCString { value in
                    let digest = OSSL_PARAM_construct_utf8_string(key, UnsafeMutablePointer(mutating: value), 0)
                    return context != nil && EVP_MAC_init(context, [0], 1, [digest, OSSL_PARAM()]) == 1
                }
            }
            (self.size, template) = (size, isSet ? context : nil)
        }
    }

    private let context: OpaquePointer

    init(_ hash: Hash, key: UnsafeRawBufferPointer) throws {
        context = try require(hash.template.flatMap(EVP_MAC_CTX_dup), "EVP_MAC_CTX_dup")
        // OpenSSL takes a null key to mean the one before. HMAC pads keys with zeros, so one zero equals none.
        try check(
            key.isEmpty ? EVP_MAC_init(context, [0], 1, nil) : EVP_MAC_init(context, key.start, key.count, nil),
            "EVP_MAC_init")
    }

    deinit { EVP_MAC_CTX_free(context) }

    package static func sha256(key: SecretBytes, _ message: Bytes) throws -> SecretBytes {
        try key.withUnsafeBytes { key in try message.withUnsafeBytes { try sha256(key: key, $0) } }
    }

    static func sha256(key: UnsafeRawBufferPointer, _ message: UnsafeRawBufferPointer) throws -> SecretBytes {
        let mac = try HMAC(.sha256, key: key)
        try mac.update(message)
        return try SecretBytes(count: Hash.sha256.size, filling: mac.finish)
    }

    /// Starts another message under the same key.
    func restart() throws { try check(EVP_MAC_init(context, nil, 0, nil), "EVP_MAC_init") }

    func update(_ bytes: UnsafeRawBufferPointer) throws {
        try check(EVP_MAC_update(context, bytes.start, bytes.count), "EVP_MAC_update")
    }

    func finish(into output: UnsafeMutableRawBufferPointer) throws {
        var written = 0
        try check(EVP_MAC_final(context, output.start, &written, output.count), "EVP_MAC_final")
    }
}
