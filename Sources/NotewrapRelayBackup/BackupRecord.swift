import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// One item of a relay's backup. What follows an `account`, up to the next, is that account's.
/// `docs/relay.md` gives the layout.
package enum BackupRecord: Sendable, BinaryCodable {
    case saltKey(Bytes)
    case account(AccountName, created: Int, quota: Int?, chain: Chain)
    case member(VerifyingKey, since: Int, until: Int?)
    case slots([Bytes])
    case entry(Entry)
    case blob(Digest, uploaded: Int, namedBy: Int?, data: Bytes)
    /// The fingerprint of the key that devices have pinned, so that a restored relay takes no other.
    case ownKey(KeyPin)

    package static let magic: Bytes = Bytes("notewrap-relay-backup\n".utf8)
    package static let version: UInt8 = 2
    package static let sizeLimit: Int = Limits.message

    package init(from reader: inout ByteReader) throws {
        switch try reader.byte() {
        case 1: self = try .saltKey(reader.fixed(32))
        case 2:
            self = try .account(
                reader.value(), created: reader.number(), quota: reader.optional(), chain: reader.value())
        case 3: self = try .member(reader.value(), since: reader.number(), until: reader.optional())
        case 4: self = try .slots(reader.list(max: Limits.members))
        case 5: self = try .entry(reader.value())
        case 6:
            self = try .blob(
                reader.value(), uploaded: reader.number(), namedBy: reader.optional(),
                data: reader.bytes(max: Limits.blob))
        case 7: self = try .ownKey(reader.value())
        case let kind: throw FormatError("\(kind) is not a known kind of record")
        }
    }

    package func write(to writer: inout ByteWriter) {
        switch self {
        case .saltKey(let key):
            writer.byte(1)
            writer.fixed(key)
        case .account(let name, let created, let quota, let chain):
            writer.byte(2)
            writer.value(name)
            writer.number(created)
            writer.optional(quota)
            writer.value(chain)
        case .member(let key, let since, let until):
            writer.byte(3)
            writer.value(key)
            writer.number(since)
            writer.optional(until)
        case .slots(let slots):
            writer.byte(4)
            writer.list(slots)
        case .entry(let entry):
            writer.byte(5)
            writer.value(entry)
        case .blob(let hash, let uploaded, let namedBy, let data):
            writer.byte(6)
            writer.value(hash)
            writer.number(uploaded)
            writer.optional(namedBy)
            writer.bytes(data)
        case .ownKey(let pin):
            writer.byte(7)
            writer.value(pin)
        }
    }
}
