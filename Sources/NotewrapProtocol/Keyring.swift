import NotewrapCrypto
import NotewrapSupport

/// A device or a credential, as the relay sees it.
package struct Member: Equatable, Sendable, BinaryCodable {
    package enum Kind: UInt8, Sendable {
        case device, password, recoveryCode, passkey
    }

    /// In place of a device's kind.
    private static let readOnlyTag: UInt8 = 4

    package let kind: Kind
    /// A device that may sign no entry but its leave.
    package let isReadOnly: Bool
    package let key: VerifyingKey
    package var slotHash: Digest
    /// A credential's signature over the vault's ID. Empty for a device.
    package let enrolment: Bytes

    package init(kind: Kind, key: VerifyingKey, slotHash: Digest, enrolment: Bytes, isReadOnly: Bool = false) {
        (self.kind, self.key, self.slotHash, self.enrolment) = (kind, key, slotHash, enrolment)
        self.isReadOnly = isReadOnly && kind == .device
    }

    package var isCredential: Bool { kind != .device }

    package static func enrolmentMessage(vault: Digest) -> Bytes { labelled("enrolment", [vault.bytes]) }

    package init(from reader: inout ByteReader) throws {
        let tag: UInt8 = try reader.byte()
        guard let kind = tag == Self.readOnlyTag ? .device : Kind(rawValue: tag) else {
            throw FormatError("\(tag) is not a known kind of member")
        }
        self.init(
            kind: kind, key: try reader.value(), slotHash: try reader.value(),
            enrolment: try reader.fixed(kind == .device ? 0 : SigningKey.signatureSize),
            isReadOnly: tag == Self.readOnlyTag)
    }

    package func write(to writer: inout ByteWriter) {
        writer.byte(isReadOnly ? Self.readOnlyTag : kind.rawValue)
        writer.value(key)
        writer.value(slotHash)
        writer.fixed(enrolment)
    }
}

/// The salt and costs that all of an account's passwords share. The relay reveals them before login.
package struct PasswordParameters: Equatable, Sendable, BinaryCodable {
    package var salt: RandomID
    package var memoryKiB: Int = 65_536
    package var passes: Int = 3
    package var lanes: Int = 4
    package var pbkdf2Rounds: Int = 600_000

    package init(salt: RandomID) { self.salt = salt }

    package init(from reader: inout ByteReader) throws {
        salt = try reader.value()
        (memoryKiB, passes, lanes) = (try reader.number(), try reader.number(), try reader.number())
        pbkdf2Rounds = try reader.number()
    }

    package func write(to writer: inout ByteWriter) {
        writer.value(salt)
        for cost in [memoryKiB, passes, lanes, pbkdf2Rounds] { writer.number(cost) }
    }
}

/// The clear part of a keyring entry's body: who the members are, and which content key is current.
package struct Keyring: Equatable, Sendable, BinaryCodable {
    /// Counts from 1, and rises with each new content key.
    package var epoch: Int
    package var commitment: Digest
    package var passwords: PasswordParameters
    package var members: [Member]

    package init(epoch: Int, commitment: Digest, passwords: PasswordParameters, members: [Member]) {
        (self.epoch, self.commitment, self.passwords, self.members) = (epoch, commitment, passwords, members)
    }

    package subscript(key: VerifyingKey) -> Member? {
        members.indices.first { members[$0].key == key }.map { members[$0] }
    }

    package init(from reader: inout ByteReader) throws {
        self.init(
            epoch: try reader.number(), commitment: try reader.value(), passwords: try reader.value(),
            members: try reader.list(max: Limits.members))
    }

    package func write(to writer: inout ByteWriter) {
        writer.number(epoch)
        writer.value(commitment)
        writer.value(passwords)
        writer.list(members)
    }
}

package struct KeyringBody: Sendable, BinaryCodable {
    package let keyring: Keyring
    /// Labels, HPKE keys and the previous content key, under this epoch's content key.
    package let sealed: Bytes

    package init(keyring: Keyring, sealed: Bytes) { (self.keyring, self.sealed) = (keyring, sealed) }

    package init(from reader: inout ByteReader) throws {
        self.init(keyring: try reader.value(), sealed: try reader.bytes())
    }

    package func write(to writer: inout ByteWriter) {
        writer.value(keyring)
        writer.bytes(sealed)
    }
}
