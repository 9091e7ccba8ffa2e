import COpenSSL
import NotewrapSupport

/// Owns an OpenSSL key on Curve25519. OpenSSL wipes it on release, and allows concurrent use.
final class CurveKey: @unchecked Sendable {
    private let pointer: OpaquePointer

    init(type: Int32, secret: SecretBytes) throws {
        pointer = try secret.withUnsafeBytes {
            try require(EVP_PKEY_new_raw_private_key(type, nil, $0.start, $0.count), "EVP_PKEY_new_raw_private_key")
        }
    }

    init(type: Int32, publicKey: Bytes) throws {
        pointer = try require(
            EVP_PKEY_new_raw_public_key(type, nil, publicKey, publicKey.count), "EVP_PKEY_new_raw_public_key")
    }

    deinit { EVP_PKEY_free(pointer) }

    func withPointer<Result>(_ body: (OpaquePointer) throws -> Result) rethrows -> Result {
        try withExtendedLifetime(self) { try body(pointer) }
    }

    func publicKey<Key: FixedBytes>() throws -> Key {
        try Key { output in
            var count = output.count
            try check(EVP_PKEY_get_raw_public_key(pointer, output.start, &count), "EVP_PKEY_get_raw_public_key")
        }
    }
}
