import NotewrapSupport

/// RFC 9180, base mode, single shot: DHKEM(X25519, HKDF-SHA-256), HKDF-SHA-256, AES-256-GCM.
package enum HPKE {
    private static let kem: Bytes = Bytes("KEM".utf8) + [0, 0x20]
    private static let suite: Bytes = Bytes("HPKE".utf8) + [0, 0x20, 0, 1, 0, 2]
    private static let version: Bytes = Bytes("HPKE-v1".utf8)

    /// The RFC's DeriveKeyPair.
    package static func deriveKey(from material: SecretBytes) throws -> AgreementKey {
        try AgreementKey(secret: SecretKey(expand(kem, extract(kem, "dkp_prk", material), "sk", info: [], count: 32)))
    }

    package static func seal(
        _ message: SecretBytes, to recipient: RecipientKey, info: Bytes, aad: Bytes = [],
        random: any RandomSource = SystemRandom()
    ) throws -> (encapsulated: RecipientKey, ciphertext: Bytes) {
        let ephemeral = try AgreementKey(secret: SecretKey(random: random))
        let (cipher, nonce) = try schedule(
            ephemeral.sharedSecret(with: recipient), keys: ephemeral.publicKey.bytes + recipient.bytes, info: info)
        return (ephemeral.publicKey, try cipher.seal(message, nonce: nonce, aad: aad))
    }

    package static func open(
        _ ciphertext: Bytes, encapsulated: RecipientKey, with key: AgreementKey, info: Bytes, aad: Bytes = []
    ) throws -> SecretBytes {
        let (cipher, nonce) = try schedule(
            key.sharedSecret(with: encapsulated), keys: encapsulated.bytes + key.publicKey.bytes, info: info)
        return try cipher.open(ciphertext, nonce: nonce, aad: aad)
    }

    private static func schedule(_ agreed: SecretBytes, keys: Bytes, info: Bytes) throws -> (AESGCM, Bytes) {
        let shared = try expand(kem, extract(kem, "eae_prk", agreed), "shared_secret", info: keys, count: 32)
        let pskHash = try extract(suite, "psk_id_hash", SecretBytes([])).withUnsafeBytes { Bytes($0) }
        let infoHash = try extract(suite, "info_hash", SecretBytes(info)).withUnsafeBytes { Bytes($0) }
        let context: Bytes = [0] + pskHash + infoHash
        let secret = try shared.withBytes { try extract(suite, "secret", SecretBytes([]), salt: $0) }
        return (
            try AESGCM(key: expand(suite, secret, "key", info: context, count: 32)),
            try expand(suite, secret, "base_nonce", info: context, count: 12).withUnsafeBytes { Bytes($0) }
        )
    }

    private static func extract(
        _ identifier: Bytes, _ label: String, _ material: SecretBytes, salt: Bytes = []
    ) throws -> SecretBytes {
        var input = material.withUnsafeBytes { version + identifier + Bytes(label.utf8) + $0 }
        return try HKDF.extract(SecretBytes(wiping: &input), salt: salt)
    }

    private static func expand(
        _ identifier: Bytes, _ key: SecretBytes, _ label: String, info: Bytes, count: UInt8
    ) throws -> SecretBytes {
        let prefix: Bytes = [0, count] + version + identifier
        return try HKDF.expand(key, info: prefix + Bytes(label.utf8) + info, count: Int(count))
    }
}
