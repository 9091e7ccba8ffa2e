import COpenSSL
import NotewrapSupport

/// RFC 5869.
package enum HKDF {
    package static func sha256(_ key: SecretBytes, salt: Bytes = [], info: Bytes, count: Int) throws -> SecretBytes {
        try expand(extract(key, salt: salt), info: info, count: count)
    }

    static func extract(_ key: SecretBytes, salt: Bytes) throws -> SecretBytes {
        try key.withUnsafeBytes { try HMAC.sha256(key: salt.isEmpty ? Bytes(repeating: 0, count: 32) : salt, $0) }
    }

    static func expand(_ key: SecretBytes, info: Bytes, count: Int, digest: String = "SHA256") throws -> SecretBytes {
        guard (1...255 * 32).contains(count) else { throw CryptoError.invalidParameter("HKDF gives 1 to 8160 bytes") }
        let context = try require(EVP_KDF_CTX_new(Algorithms.hkdf), "EVP_KDF_CTX_new")
        defer { EVP_KDF_CTX_free(context) }
        try set("mode", Bytes("EXPAND_ONLY".utf8), isText: true, on: context)
        try set("digest", Bytes(digest.utf8), isText: true, on: context)
        try key.withBytes { try set("key", $0, isText: false, on: context) }
        if !info.isEmpty { try set("info", info, isText: false, on: context) }
        return try SecretBytes(count: count) { try check(EVP_KDF_derive(context, $0.start, count, nil), "HKDF") }
    }

    private static func set(_ name: String, _ value: Bytes, isText: Bool, on context: OpaquePointer) throws {
        try name.withCString { name in
            try (isText ? value + [0] : value).withUnsafeBytes { bytes in
                let parameter = OSSL_PARAM(
                    key: name, data_type: UInt32(isText ? OSSL_PARAM_UTF8_STRING : OSSL_PARAM_OCTET_STRING),
                    data: UnsafeMutableRawPointer(mutating: bytes.baseAddress), data_size: value.count, return_size: 0)
                try check(EVP_KDF_CTX_set_params(context, [parameter, OSSL_PARAM()]), "EVP_KDF_CTX_set_params")
            }
        }
    }
}

package enum HMAC {
    package static func sha256(key: SecretBytes, _ message: Bytes) throws -> SecretBytes {
        try key.withBytes { key in try message.withUnsafeBytes { try sha256(key: key, $0) } }
    }

    static func sha256(key: Bytes, _ message: UnsafeRawBufferPointer) throws -> SecretBytes {
        try SecretBytes(count: 32) { output in
            _ = try require(
                COpenSSL.HMAC(
                    Algorithms.sha256, key, Int32(key.count), message.start, message.count, output.start, nil),
                "HMAC")
        }
    }
}
