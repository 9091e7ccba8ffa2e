import FoundationEssentials
import NotewrapCrypto
import NotewrapKeys
import NotewrapProtocol
import NotewrapSupport

/// The private keys of a device or a credential, all derived from its 32-byte secret.
package struct MemberKeys: Sendable {
    package enum Source: Sendable {
        case device
        case password(PasswordKDF, salt: Bytes)
        case recoveryCode
        case appSecret
        case passkey(PasskeyProfile, credentialID: Data)
    }

    package let source: Source
    package let signing: SigningKey
    private let secret: SecretKey<Source>
    private let account: AccountName

    package init(_ source: Source, secret: SecretBytes, account: AccountName) throws {
        (self.source, self.secret, self.account) = (source, try SecretKey(secret), account)
        signing = try SigningKey(seed: self.secret.derive("signing-key", account.bytes))
    }

    package var key: VerifyingKey { signing.publicKey }

    package var kind: Member.Kind {
        switch source {
        case .device: .device
        case .password: .password
        case .recoveryCode, .appSecret: .recoveryCode
        case .passkey: .passkey
        }
    }

    package func agreementKey() throws -> AgreementKey {
        let material: SecretKey<AgreementKey> = try secret.derive("hpke-key", account.bytes)
        return try HPKE.deriveKey(from: material.secret)
    }

    /// The slot of a member that is present: an ordinary wrapped record, or for a device the HPKE one.
    package func slot(for sealer: Sealer, random: any RandomSource) throws -> Bytes {
        switch source {
        case .device: try HPKESlot.seal(sealer, to: agreementKey().publicKey, member: key, random: random)
        case .password(let kdf, let salt):
            try WrappedKey.password(kdf, salt: salt).wrap(
                sealer.key.secret, under: secret.derive("kek"), random: random)
        case .recoveryCode:
            try WrappedKey.recoveryCode.wrap(sealer.key.secret, under: secret.derive("kek"), random: random)
        case .appSecret:
            try WrappedKey.appSecret.wrap(sealer.key.secret, under: secret.derive("kek"), random: random)
        case .passkey(let profile, let credentialID):
            Bytes(
                try PasskeyRecord.wrap(
                    sealer.key.secret, profile: profile, credentialID: credentialID, prf: secret.secret, random: random
                ).encoded)
        }
    }

    /// Unwraps the content key, and accepts it only if it is the one that the keyring commits to.
    package func open(_ slot: Bytes, keyring: Keyring, vault: Digest) throws -> Sealer {
        guard let unwrapped = try? unwrap(slot, vault: vault, epoch: keyring.epoch),
            case let sealer = Sealer(vault: vault, epoch: keyring.epoch, key: try ContentKey(unwrapped)),
            try sealer.commitment() == keyring.commitment
        else { throw VaultError.relayDamaged("the wrapped key that it holds is not this vault's key") }
        return sealer
    }

    private func unwrap(_ slot: Bytes, vault: Digest, epoch: Int) throws -> SecretBytes {
        if let sealed = HPKESlot(slot) {
            return try sealed.open(with: agreementKey(), vault: vault, epoch: epoch, member: key)
        }
        guard case .passkey(let profile, _) = source else {
            return try WrappedKey.unwrap(slot, under: secret.derive("kek"))
        }
        let record = try PasskeyRecord(decoding: Data(slot))
        guard record.profile == profile else { throw FormatError("the record is of another profile") }
        return try record.unwrap(prf: secret.secret)
    }
}

/// The content key for a member that was absent when it changed.
package struct HPKESlot {
    private let encapsulated: RecipientKey
    private let ciphertext: Bytes

    package init?(_ slot: Bytes) {
        guard let json = try? JSON(parsing: slot), json["version"] == 1,
            json.hasExactly(["version", "hpkeEncHex", "wrappedKeyHex"]),
            let encapsulated = json["hpkeEncHex"]?.string.flatMap(Bytes.init(hex:)).flatMap(RecipientKey.init(bytes:)),
            let ciphertext = json["wrappedKeyHex"]?.string.flatMap(Bytes.init(hex:))
        else { return nil }
        (self.encapsulated, self.ciphertext) = (encapsulated, ciphertext)
    }

    package static func seal(
        _ sealer: Sealer, to recipient: RecipientKey, member: VerifyingKey, random: any RandomSource
    )
        throws -> Bytes
    {
        let (encapsulated, ciphertext) = try HPKE.seal(
            sealer.key.secret, to: recipient, info: info(sealer.vault, sealer.epoch, member), random: random)
        let json: JSON = [
            "version": 1, "hpkeEncHex": .string(encapsulated.bytes.hex), "wrappedKeyHex": .string(ciphertext.hex),
        ]
        return Bytes(json.text.utf8)
    }

    package func open(with key: AgreementKey, vault: Digest, epoch: Int, member: VerifyingKey) throws -> SecretBytes {
        try HPKE.open(ciphertext, encapsulated: encapsulated, with: key, info: Self.info(vault, epoch, member))
    }

    private static func info(_ vault: Digest, _ epoch: Int, _ member: VerifyingKey) -> Bytes {
        labelled("slot", [vault.bytes, epoch.encoded, member.bytes])
    }
}
