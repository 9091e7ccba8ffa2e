import COpenSSL
import NotewrapSupport

/// An Ed25519 private key.
package struct SigningKey: Sendable {
    package static let signatureSize: Int = 64

    package let publicKey: VerifyingKey
    private let key: CurveKey

    package init(seed: SecretKey<SigningKey>) throws {
        key = try CurveKey(type: EVP_PKEY_ED25519, secret: seed.secret)
        publicKey = try key.publicKey()
    }

    package func sign(_ message: Bytes) throws -> Bytes {
        let context = try require(EVP_MD_CTX_new(), "EVP_MD_CTX_new")
        defer { EVP_MD_CTX_free(context) }
        var signature = Bytes(repeating: 0, count: Self.signatureSize)
        var count = signature.count
        try key.withPointer { try check(EVP_DigestSignInit(context, nil, nil, nil, $0), "EVP_DigestSignInit") }
        try check(EVP_DigestSign(context, &signature, &count, message, message.count), "EVP_DigestSign")
        return signature
    }
}

/// An Ed25519 public key.
package struct VerifyingKey: FixedBytes {
    package let storage: Bytes32

    package init(storage: Bytes32) { self.storage = storage }

    package func verifies(_ signature: Bytes, of message: Bytes) -> Bool {
        guard let key = try? CurveKey(type: EVP_PKEY_ED25519, publicKey: bytes), let context = EVP_MD_CTX_new() else {
            return false
        }
        defer {
            EVP_MD_CTX_free(context)
            ERR_clear_error()
        }
        return key.withPointer { EVP_DigestVerifyInit(context, nil, nil, nil, $0) } == 1
            && EVP_DigestVerify(context, signature, signature.count, message, message.count) == 1
    }
}
