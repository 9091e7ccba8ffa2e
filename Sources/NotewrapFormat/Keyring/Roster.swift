import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// What only members know of a member.
package struct MemberDetails: Equatable, Sendable, BinaryCodable {
    package static let labelLimit: Int = 200
    /// Tells an app's secret from a recovery code. The relay cannot tell them apart.
    static let appSecretMark: Bytes = labelled("app-secret", [])

    package var label: String
    package var recipient: RecipientKey
    /// The member's own signature over `recipient`, so that no keyring's author can have its keys sent elsewhere.
    package var recipientProof: Bytes
    /// The adder's clock, in milliseconds since 1970.
    package var added: Int64
    /// A passkey's WebAuthn credential ID, or the mark of an app's secret; otherwise empty.
    package var credentialID: Bytes

    package func write(to writer: inout ByteWriter) {
        writer.text(label)
        writer.value(recipient)
        writer.fixed(recipientProof)
        writer.signed(added)
        writer.bytes(credentialID)
    }
}

extension MemberDetails {
    package init(from reader: inout ByteReader) throws {
        self.init(
            label: try reader.text(max: Self.labelLimit), recipient: try reader.value(),
            recipientProof: try reader.fixed(SigningKey.signatureSize),
            added: try reader.signed(), credentialID: try reader.bytes(max: 1023))
    }
}

/// A keyring entry with its sealed part opened.
package struct Roster: Sendable {
    package struct Seat: Sendable {
        package var member: Member
        package var details: MemberDetails

        /// The signer of the entry that enrolled it. It comes from the log, where it cannot be forged.
        package var addedBy: VerifyingKey = .zero

        package var key: VerifyingKey { member.key }

        package var kind: MemberKind {
            member.kind == .recoveryCode && details.credentialID == MemberDetails.appSecretMark
                ? .secret : MemberKind(member.kind)
        }
    }

    package var seats: [Seat]
    package var passwords: PasswordParameters
    package var sealer: Sealer
    /// The key of the epoch before, which leads to the one before that.
    package var previousKey: ContentKey?

    package init(seats: [Seat], passwords: PasswordParameters, sealer: Sealer, previousKey: ContentKey? = nil) {
        self.seats = seats
        self.passwords = passwords
        self.sealer = sealer
        self.previousKey = previousKey
    }

    package subscript(key: VerifyingKey) -> Seat? { seats.first { $0.key == key } }

    /// Seats a member, unless it has a seat already. Its slot comes when the roster is signed.
    package mutating func add(_ keys: MemberKeys, label: String, time: Int64, isReadOnly: Bool = false) throws {
        guard self[keys.key] == nil else { return }
        try requireRoom()
        let recipient = try keys.agreementKey().publicKey
        var details = MemberDetails(
            label: try Self.checked(label), recipient: recipient,
            recipientProof: try keys.signing.sign(Self.message(vouchingFor: recipient, in: sealer.vault)), added: time,
            credentialID: [])
        if case .passkey(_, let credentialID) = keys.source { details.credentialID = Bytes(credentialID) }
        if case .appSecret = keys.source { details.credentialID = MemberDetails.appSecretMark }
        let enrolment = try keys.kind == .device ? [] : keys.signing.sign(Member.enrolmentMessage(vault: sealer.vault))
        let member = Member(
            kind: keys.kind, key: keys.key, slotHash: .zero, enrolment: enrolment, isReadOnly: isReadOnly)
        seats.append(Seat(member: member, details: details))
    }

    /// The same for a device that is elsewhere, and has vouched for its HPKE key.
    package mutating func add(_ device: Newcomer, time: Int64, isReadOnly: Bool) throws {
        guard self[device.key] == nil else { return }
        try requireRoom()
        let details: MemberDetails = MemberDetails(
            label: try Self.checked(device.name), recipient: device.recipient, recipientProof: device.recipientProof,
            added: time, credentialID: [])
        let member: Member = Member(
            kind: .device, key: device.key, slotHash: .zero, enrolment: [], isReadOnly: isReadOnly)
        seats.append(Seat(member: member, details: details))
    }

    package func requireRoom() throws {
        guard seats.count < Limits.members else {
            throw VaultError(
                .invalidInput, "A vault has at most \(Limits.members) devices and credentials. Remove one first.")
        }
    }

    package func isVouchedFor(_ seat: Seat) -> Bool {
        let message: Bytes = Self.message(vouchingFor: seat.details.recipient, in: sealer.vault)
        return seat.key.verifies(seat.details.recipientProof, of: message)
    }

    static func message(vouchingFor recipient: RecipientKey, in vault: Digest) -> Bytes {
        labelled("recipient", [vault.bytes, recipient.bytes])
    }

    package static func checked(_ label: String) throws -> String {
        guard (1...MemberDetails.labelLimit).contains(label.utf8.count) else {
            throw VaultError(.invalidInput, "A label or a device's name has 1 to \(MemberDetails.labelLimit) bytes.")
        }
        return label
    }

    package mutating func rotate(random: any RandomSource) {
        previousKey = sealer.key
        sealer = Sealer(vault: sealer.vault, epoch: sealer.epoch + 1, key: ContentKey(random: random))
    }

    /// Makes the keyring entry that follows `chain`, and all of its slots. `held` are the slots before it.
    package func sign(
        after chain: Chain, by signer: MemberKeys, present: [MemberKeys], held: [Bytes], random: any RandomSource
    ) throws -> (entry: Entry, slots: [Bytes]) {
        var keyring = Keyring(
            epoch: sealer.epoch, commitment: try sealer.commitment(), passwords: passwords, members: [])
        let reusable = Dictionary(sealer.epoch == chain.keyring.epoch ? held.map { (Digest(of: $0), $0) } : []) { $1 }
        var slots: [Bytes] = []
        for var seat in seats {
            var slot = reusable[seat.member.slotHash]
            if let keys = ([signer] + present).first(where: { $0.key == seat.key }),
                slot.map({ keys.kind != .device && HPKESlot($0) != nil }) ?? true
            {
                let fresh = try keys.slot(for: sealer, random: random)
                // The relay hears of a credential only once it has been seen to give the key back.
                _ = try keys.open(fresh, keyring: keyring, vault: sealer.vault)
                slot = fresh
            }
            let chosen = try slot ?? HPKESlot.seal(sealer, to: seat.details.recipient, member: seat.key, random: random)
            seat.member.slotHash = Digest(of: chosen)
            keyring.members.append(seat.member)
            slots.append(chosen)
        }
        var secrets = ByteWriter.build { writer in
            writer.list(seats.map(\.details))
            writer.optional(previousKey)
        }
        defer { secrets.wipe() }
        let writeID: RandomID = random.value()
        let body = KeyringBody(
            keyring: keyring, sealed: try sealer.seal(secrets, as: .keyring, id: writeID, random: random))
        return (try Entry(.keyring, after: chain, writeID: writeID, body: body.encoded, signer: signer.signing), slots)
    }
}

extension Roster {
    /// Opens a verified keyring entry with its epoch's key.
    package init(opening entry: Entry, with sealer: Sealer) throws {
        do {
            let body = try KeyringBody(decoding: entry.body ?? [])
            guard try sealer.commitment() == body.keyring.commitment else { throw FormatError("its key is wrong") }
            var secrets = try sealer.open(
                body.sealed, as: .keyring, id: entry.header.writeID, limit: Limits.keyringBody)
            defer { secrets.wipe() }
            var reader = ByteReader(secrets)
            let details: [MemberDetails] = try reader.list(max: Limits.members)
            self.init(
                seats: zip(body.keyring.members, details).map { Seat(member: $0, details: $1) },
                passwords: body.keyring.passwords,
                sealer: sealer, previousKey: try reader.optional())
            try reader.finish()
            guard details.count == body.keyring.members.count, (previousKey != nil) == (sealer.epoch > 1) else {
                throw FormatError("its sealed part does not fit it")
            }
        } catch {
            throw VaultError.relayDamaged("keyring entry \(entry.header.sequence) cannot be read (\(error))")
        }
    }

    /// The content keys of the epochs after `known`, oldest first. Each keyring holds the key before its own.
    package static func keys(after known: Int, upTo latest: Sealer, in keyrings: [LogItem]) throws -> [ContentKey] {
        var next: Sealer? = latest
        var learned: [ContentKey] = []
        for item in keyrings.reversed() {
            guard let sealer = next, sealer.epoch > known else { break }
            guard item.epoch == sealer.epoch else { continue }
            learned.append(sealer.key)
            next = try Roster(opening: item.entry, with: sealer).previousKey.map {
                Sealer(vault: sealer.vault, epoch: sealer.epoch - 1, key: $0)
            }
        }
        return learned.reversed()
    }
}

extension VerifyingKey {
    /// How people and scripts name a member.
    package var memberID: String { Bytes(Digest(of: labelled("member-id", [bytes])).bytes.prefix(6)).hex }

    /// An ID is short enough for one person to make two keys that share it.
    package func sharesID(withAnyOf keys: [VerifyingKey]) -> Bool { Set(keys).map(\.memberID).contains(memberID) }
}
