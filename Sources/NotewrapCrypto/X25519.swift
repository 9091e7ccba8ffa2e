import COpenSSL
import NotewrapSupport

/// An X25519 private key.
package struct AgreementKey: Sendable {
    package let publicKey: RecipientKey
    private let key: CurveKey

    package init(secret: SecretKey<AgreementKey>) throws {
        key = try CurveKey(type: EVP_PKEY_X25519, secret: secret.secret)
        publicKey = try key.publicKey()
    }

    /// Fails on a peer of small order, whose shared secret would be all zeros.
    package func sharedSecret(with peer: RecipientKey) throws -> SecretBytes {
        let context = try key.withPointer { try require(EVP_PKEY_CTX_new($0, nil), "EVP_PKEY_CTX_new") }
        defer { EVP_PKEY_CTX_free(context) }
        try check(EVP_PKEY_derive_init(context), "EVP_PKEY_derive_init")
        try CurveKey(type: EVP_PKEY_X25519, publicKey: peer.bytes).withPointer {
            try check(EVP_PKEY_derive_set_peer(context, $0), "EVP_PKEY_derive_set_peer")
        }
        return try SecretBytes(count: 32) { output in
            var count = output.count
            try check(EVP_PKEY_derive(context, output.start, &count), "X25519")
        }
    }
}

/// An X25519 public key.
package struct RecipientKey: FixedBytes {
    package let storage: Bytes32

    package init(storage: Bytes32) { self.storage = storage }
}
