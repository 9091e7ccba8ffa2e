import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// What a local vault's tries at connecting may have left on a relay, although they failed here. It holds no secret.
package struct ConnectionAttempts: BinaryCodable, Sendable {
    /// The oldest are forgotten beyond this many of each.
    private static let limit: Int = 256

    /// The password salts of the accounts that they asked for. A relay shows an account's salt to anyone.
    package private(set) var salts: [Bytes] = []
    /// The devices and recovery codes that they enrolled, whose secrets nobody has any more.
    package private(set) var strays: [VerifyingKey] = []

    init() {}

    package init(from reader: inout ByteReader) throws {
        salts = try reader.list(max: Self.limit)
        strays = try reader.list(max: Self.limit)
    }

    package func write(to writer: inout ByteWriter) {
        writer.list(salts)
        writer.list(strays)
    }

    mutating func add(salt: Bytes?, members: [VerifyingKey]) {
        if let salt { salts = (salts + [salt]).suffix(Self.limit) }
        strays = (strays + members).suffix(Self.limit)
    }
}
