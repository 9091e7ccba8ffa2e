import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// The public keys of the recovery codes that this device made and has not shown. Changes go with the next commit.
package struct UnshownCodes {
    /// A code is listed before it is enrolled, so some that are listed never become members.
    private static let nonMemberLimit: Int = 16

    struct Record: BinaryCodable {
        let keys: [VerifyingKey]

        init(keys: [VerifyingKey]) { self.keys = keys }

        init(from reader: inout ByteReader) throws { keys = try reader.list(max: Limits.members + nonMemberLimit + 1) }

        func write(to writer: inout ByteWriter) { writer.list(keys) }
    }

    let record: SealedValue<Record>
    let log: VerifiedLog

    package var keys: [VerifyingKey] { get throws { try record.get()?.keys ?? [] } }

    package func add(_ key: VerifyingKey) throws {
        let known = try keys
        let keyring = log.chain.keyring
        let nonMembers = known.filter { keyring[$0] == nil }.suffix(Self.nonMemberLimit)
        record.set(Record(keys: known.filter { keyring[$0] != nil } + nonMembers + [key]))
    }

    package func remove(_ key: VerifyingKey) throws {
        let rest = try keys.filter { $0 != key }
        record.set(rest.isEmpty ? nil : Record(keys: rest))
    }
}
