import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// What a pairing link tells a new device.
package struct PairingDetails: LinkDetails {
    package static let kind: String = "pair"
    private static let secretSize: Int = 16

    package let account: AccountName
    package let vault: Digest
    /// The log's head when the link was made.
    package let fingerprint: Fingerprint
    fileprivate let secret: SecretBytes

    package init(account: AccountName, vault: Digest, head: Position, random: any RandomSource) {
        self.account = account
        self.vault = vault
        fingerprint = Fingerprint(head)
        secret = SecretBytes(count: Self.secretSize) { random.fill($0) }
    }

    package init(from reader: inout ByteReader) throws {
        account = try reader.value()
        vault = try reader.value()
        fingerprint = try reader.value()
        secret = try reader.withFixed(Self.secretSize) { SecretBytes($0) }
    }

    package func write(to writer: inout ByteWriter) {
        writer.value(account)
        writer.value(vault)
        writer.value(fingerprint)
        secret.withUnsafeBytes { writer.fixed($0) }
    }
}

/// All that a keyring needs of a new device. None of it is secret.
package struct Newcomer: Equatable, Sendable, BinaryCodable {
    package var key: VerifyingKey
    package var recipient: RecipientKey
    package var recipientProof: Bytes
    package var name: String

    package init(_ keys: MemberKeys, name: String, vault: Digest) throws {
        key = keys.key
        recipient = try keys.agreementKey().publicKey
        recipientProof = try keys.signing.sign(Roster.message(vouchingFor: recipient, in: vault))
        self.name = try Roster.checked(name)
    }

    package init(from reader: inout ByteReader) throws {
        let size: Int = reader.remaining
        key = try reader.value()
        recipient = try reader.value()
        recipientProof = try reader.fixed(SigningKey.signatureSize)
        name = try reader.text(max: MemberDetails.labelLimit)
        guard !name.isEmpty else { throw FormatError("a device has a name") }
        guard size == Mailbox.answerSize, try reader.fixed(reader.remaining).allSatisfy({ $0 == 0 }) else {
            throw FormatError("an answer's padding is wrong")
        }
    }

    package func write(to writer: inout ByteWriter) {
        let fields: Bytes = key.bytes + recipient.bytes + recipientProof + Bytes(name.utf8).encoded
        writer.fixed(fields)
        writer.fixed(Bytes(repeating: 0, count: max(Mailbox.answerSize - fields.count, 0)))
    }
}

/// What both devices derive from a pairing link. It depends on the whole link, so an altered one leads nowhere.
package struct PairingKeys: Sendable {
    /// 80 bits, so that whoever has both the link and the relay cannot search for another answer with the same code.
    private static let codeSize: Int = 10
    private static let groupLength: Int = 4

    package let mailbox: Digest
    private let key: SecretKey<PairingKeys>
    private let vault: Digest

    package init(_ link: Link<PairingDetails>) throws {
        func derive(_ label: String) throws -> SecretBytes {
            try HKDF.sha256(link.details.secret, info: labelled(label, [link.body]), count: Digest.byteCount)
        }
        mailbox = try derive("pairing-mailbox").withBytes { try Digest(decoding: $0) }
        key = try SecretKey(derive("pairing-key"))
        vault = link.details.vault
    }

    private var context: Bytes { labelled("pairing", [mailbox.bytes]) }

    /// What the user compares on the two devices.
    package func code(for newcomer: Newcomer) -> String {
        let hash: Digest = Digest(of: labelled("pairing-code", [mailbox.bytes, newcomer.encoded]))
        let letters: Bytes = Bytes(CrockfordBase32.encode(Bytes(hash.bytes.prefix(Self.codeSize))).utf8)
        let groups: [String] = stride(from: 0, to: letters.count, by: Self.groupLength).map { start in
            Bytes(letters.dropFirst(start).prefix(Self.groupLength)).text
        }
        return groups.joined(separator: "-")
    }

    package func seal(_ newcomer: Newcomer, random: any RandomSource) throws -> MailboxAnswer {
        let sealed: Bytes = try Cobblestone.seal(newcomer.encoded, key: key, context: context, random: random)
        return MailboxAnswer(mailbox: mailbox, member: newcomer.key, sealed: sealed)
    }

    /// Nil unless a holder of the link sealed it, for a device that vouches for its HPKE key in this vault.
    package func open(_ sealed: Bytes) -> Newcomer? {
        guard sealed.count == Mailbox.sealedSize,
            let newcomer = try? Newcomer(decoding: Cobblestone.open(sealed, key: key, context: context)),
            newcomer.key.verifies(
                newcomer.recipientProof, of: Roster.message(vouchingFor: newcomer.recipient, in: vault))
        else { return nil }
        return newcomer
    }
}
