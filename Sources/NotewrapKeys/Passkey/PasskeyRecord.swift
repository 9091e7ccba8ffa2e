import FoundationEssentials
import NotewrapCrypto
import NotewrapSupport

/// A 32-byte key, wrapped under a passkey. It holds no secret, so an untrusted server may store it.
///
/// The encoding is byte for byte that of Tinfoil's Passkey Kit.
public struct PasskeyRecord: Sendable, Hashable {
    private static let keySize: Int = 32
    private static let maximumEncodedSize: Int = 16 * 1024

    /// The profile that the record says it was made with.
    public let profile: PasskeyProfile
    /// The passkey that opens it.
    public let credentialID: Data
    private let iv: Bytes
    private let sealedKey: Bytes

    private init(profile: PasskeyProfile, credentialID: Data, iv: Bytes, sealedKey: Bytes) throws {
        try PasskeyError.checkCredentialID(credentialID)
        guard iv.count == AESGCM.nonceSize, sealedKey.count == Self.keySize + AESGCM.tagSize else {
            throw PasskeyError.malformedRecord("its IV must have 12 bytes and its wrapped key 48")
        }
        self.profile = profile
        self.credentialID = credentialID
        self.iv = iv
        self.sealedKey = sealedKey
    }

    /// Takes any field order and spacing, up to 16 KiB. Refuses missing, extra and repeated fields, other versions,
    /// and encodings that are not canonical.
    public init(decoding data: Data) throws {
        try PasskeyError.checkSize(data.count, of: "A passkey record", within: 1...Self.maximumEncodedSize)
        guard let json = try? JSON(parsing: Bytes(data)) else {
            throw PasskeyError.malformedRecord("it is not strict JSON")
        }
        if let version = json["version"]?.number, version != 1 {
            throw PasskeyError(.invalidInput, "Passkey record version \(version) is unknown; update this program.")
        }
        try json.requireExactly(["version", "profile", "credentialId", "kekIvHex", "wrappedKeyHex"])
        _ = try json.required("version", \.number)
        try self.init(
            profile: PasskeyProfile(json: json["profile"] ?? .null),
            credentialID: Data(json.required("credentialId", \.base64URLBytes)),
            iv: json.required("kekIvHex", \.hexBytes), sealedKey: json.required("wrappedKeyHex", \.hexBytes))
    }

    /// The canonical JSON.
    public var encoded: Data {
        let json: JSON = [
            "version": 1, "profile": profile.json, "credentialId": .string(Bytes(credentialID).base64URL),
            "kekIvHex": .string(iv.hex), "wrappedKeyHex": .string(sealedKey.hex),
        ]
        return Data(json.text.utf8)
    }

    package static func wrap(
        _ key: SecretBytes, profile: PasskeyProfile, credentialID: Data, prf: SecretBytes, random: any RandomSource
    ) throws -> PasskeyRecord {
        try checkKey(key)
        let iv = random.bytes(AESGCM.nonceSize)
        let sealedKey = try withCipher(profile: profile, prf: prf) { try $0.seal(key, nonce: iv) }
        return try PasskeyRecord(profile: profile, credentialID: credentialID, iv: iv, sealedKey: sealedKey)
    }

    /// Derives with the record's own profile, so the caller first compares that with the one it expects.
    package func unwrap(prf: SecretBytes) throws -> SecretBytes {
        try Self.withCipher(profile: profile, prf: prf) { try $0.open(sealedKey, nonce: iv) }
    }

    static func checkKey(_ key: SecretBytes) throws {
        try PasskeyError.checkSize(key.count, of: "The key to wrap", within: keySize...keySize)
    }

    private static func withCipher<Value>(
        profile: PasskeyProfile, prf: SecretBytes, _ body: (AESGCM) throws -> Value
    ) throws -> Value {
        do {
            let output = try PRFOutput(secret: prf)
            return try body(AESGCM(key: HKDF.sha256(output.secret, info: Bytes(profile.hkdfInfo), count: 32)))
        } catch CryptoError.authenticationFailed {
            throw PasskeyError(
                refusal: .recordNotAuthentic,
                "The wrapped key failed authentication: it was altered, or made with another passkey. "
                    + "Use an undamaged record or another credential.")
        } catch {
            throw PasskeyError(categorising: error, during: "The cipher")
        }
    }
}
