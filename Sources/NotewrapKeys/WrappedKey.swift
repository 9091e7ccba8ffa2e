import NotewrapCrypto
import NotewrapSupport

package enum KeyEncryption {}

/// A 32-byte key under the KEK of a password, a recovery code or an app's secret, in a record shaped like a passkey's.
package struct WrappedKey: Sendable {
    /// Says what the KEK comes from, so that the record can be opened with nothing else at hand.
    private let source: JSON

    package static let recoveryCode: WrappedKey = WrappedKey(source: ["algorithm": "recovery-code"])
    package static let appSecret: WrappedKey = WrappedKey(source: ["algorithm": "app-secret"])

    package static func password(_ kdf: PasswordKDF, salt: Bytes) -> WrappedKey {
        WrappedKey(source: kdf.json(salt: salt))
    }

    package func wrap(_ key: SecretBytes, under kek: SecretKey<KeyEncryption>, random: any RandomSource) throws -> Bytes
    {
        let nonce = random.bytes(AESGCM.nonceSize)
        let sealed = try AESGCM(key: kek.secret).seal(key, nonce: nonce)
        let record: JSON = [
            "version": 1, "kdf": source, "kekIvHex": .string(nonce.hex), "wrappedKeyHex": .string(sealed.hex),
        ]
        return Bytes(record.text.utf8)
    }

    package static func unwrap(_ record: Bytes, under kek: SecretKey<KeyEncryption>) throws -> SecretBytes {
        let json = try JSON(parsing: record)
        guard json["version"] == 1, json.hasExactly(["version", "kdf", "kekIvHex", "wrappedKeyHex"]),
            let nonce = json["kekIvHex"]?.string.flatMap(Bytes.init(hex:)), nonce.count == AESGCM.nonceSize,
            let sealed = json["wrappedKeyHex"]?.string.flatMap(Bytes.init(hex:)), sealed.count == 32 + AESGCM.tagSize
        else { throw FormatError("it is not a wrapped key of version 1") }
        return try AESGCM(key: kek.secret).open(sealed, nonce: nonce)
    }
}
