import NotewrapCrypto
import NotewrapSupport

/// Where a new device leaves its public keys for the device that shows a pairing link, as the relay reports it.
package struct Mailbox: Equatable, Sendable, BinaryCodable {
    package enum State: UInt8, Sendable {
        /// Never opened, closed, expired, or another's.
        case gone
        case empty, answered
        /// It got two different answers, and holds neither.
        case contested
        /// The device that answered is being enrolled, and no other can answer.
        case accepted
        case enrolled
    }

    package static let openSeconds: Int = 600
    /// The time that is left for the keyring entry once an answer is accepted.
    package static let acceptedSeconds: Int = 120
    /// Every answer is padded to this size, so that it does not tell the length of a name.
    package static let answerSize: Int = 384
    package static let sealedSize: Int = Cobblestone.sealedSize(of: answerSize)

    package var state: State
    /// The answer, for the member that opened the mailbox.
    package var sealed: Bytes

    package init(_ state: State, sealed: Bytes = []) {
        self.state = state
        self.sealed = sealed
    }

    package init(from reader: inout ByteReader) throws {
        self.init(try reader.tag("state of a mailbox"), sealed: try reader.bytes(max: Self.sealedSize))
    }

    package func write(to writer: inout ByteWriter) {
        writer.byte(state.rawValue)
        writer.bytes(sealed)
    }
}

/// What a member does with its mailbox.
package struct MailboxRequest: Sendable, BinaryCodable {
    package enum Step: UInt8, CaseIterable, Sendable {
        case open, read, accept, close
    }

    package let mailbox: Digest
    package let step: Step

    package init(mailbox: Digest, step: Step) {
        self.mailbox = mailbox
        self.step = step
    }

    package init(from reader: inout ByteReader) throws {
        mailbox = try reader.value()
        step = try reader.tag("step of pairing")
    }

    package func write(to writer: inout ByteWriter) {
        writer.value(mailbox)
        writer.byte(step.rawValue)
    }
}

/// What a new device leaves in a mailbox. Sending it again only asks what became of it.
package struct MailboxAnswer: Equatable, Sendable, BinaryCodable {
    package let mailbox: Digest
    /// Lets the relay say when the device is enrolled. The other device takes the key from `sealed`.
    package let member: VerifyingKey
    package let sealed: Bytes

    package init(mailbox: Digest, member: VerifyingKey, sealed: Bytes) {
        self.mailbox = mailbox
        self.member = member
        self.sealed = sealed
    }

    package init(from reader: inout ByteReader) throws {
        self.init(mailbox: try reader.value(), member: try reader.value(), sealed: try reader.bytes())
        guard sealed.count == Mailbox.sealedSize else {
            throw FormatError("a sealed answer has \(Mailbox.sealedSize) bytes")
        }
    }

    package func write(to writer: inout ByteWriter) {
        writer.value(mailbox)
        writer.value(member)
        writer.bytes(sealed)
    }
}
