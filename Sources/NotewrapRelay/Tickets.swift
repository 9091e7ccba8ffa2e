import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Signs challenges and tokens with the relay's key, so that a stranger's request makes the relay store nothing.
struct Tickets: Sendable {
    let key: SecretBytes

    func tag(_ label: String, _ fields: Bytes...) throws -> Bytes {
        try HMAC.sha256(key: key, labelled(label, fields)).withUnsafeBytes { Bytes($0) }
    }

    func issue(_ label: String, _ claim: some BinaryCodable, expires: Int) throws -> Bytes {
        let body = expires.encoded + claim.encoded
        return body + (try tag(label, body))
    }

    /// Nil if the ticket is forged or has expired.
    func open<Claim: BinaryCodable>(_ label: String, _ ticket: Bytes, now: Int) throws -> (claim: Claim, expires: Int)?
    {
        let body = Bytes(ticket.dropLast(32))
        guard SecretBytes(ticket.suffix(32)) == SecretBytes(try tag(label, body)) else { return nil }
        var reader = ByteReader(body)
        let expires = try reader.number()
        return expires < now ? nil : (try reader.value(), expires)
    }
}

/// What a token says.
struct Session: BinaryCodable {
    let account: AccountName
    let vault: Digest
    let member: VerifyingKey
    /// Membership as it was at login. The token is good only while that holds.
    let membership: Membership

    func write(to writer: inout ByteWriter) {
        writer.value(account)
        writer.value(vault)
        writer.value(member)
        writer.number(membership.since)
        writer.optional(membership.until)
    }
}

extension Session {
    init(from reader: inout ByteReader) throws {
        self.init(
            account: try reader.value(), vault: try reader.value(), member: try reader.value(),
            membership: Membership(since: try reader.number(), until: try reader.optional()))
    }
}
