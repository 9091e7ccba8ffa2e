import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

struct StoredMailbox {
    let id: Digest
    let account: AccountName
    let opener: VerifyingKey
    var state: Mailbox.State = .empty
    var answer: MailboxAnswer?
    /// Seconds since 1970.
    var expires: Int
}

extension RelayTransaction {
    /// Nil once it has expired. In a write, no other transaction may change it until this one ends.
    func mailbox(_ id: Digest, now: Int) throws -> StoredMailbox? {
        let select: String = "SELECT account, opener, state, answer, expires FROM mailboxes WHERE id = ?1"
        guard let row = try run(select + session.lockClause, .bytes(id.bytes)).first, try row.int(4) >= now else {
            return nil
        }
        guard let state = try Mailbox.State(rawValue: UInt8(clamping: row.int(2))) else {
            throw FormatError("the database has a mailbox in an unknown state")
        }
        return try StoredMailbox(
            id: id, account: row.value(0), opener: row.value(1), state: state,
            answer: row.isNull(3) ? nil : row.value(3) as MailboxAnswer, expires: row.int(4))
    }

    /// Replaces the opener's earlier mailbox. It adds nothing if the ID is taken.
    func add(_ mailbox: StoredMailbox) throws {
        try run(
            "DELETE FROM mailboxes WHERE account = ?1 AND opener = ?2 AND id <> ?3", .bytes(mailbox.account.encoded),
            .bytes(mailbox.opener.bytes), .bytes(mailbox.id.bytes))
        try run(
            "INSERT INTO mailboxes VALUES (?1, ?2, ?3, ?4, NULL, ?5) ON CONFLICT DO NOTHING", .bytes(mailbox.id.bytes),
            .bytes(mailbox.account.encoded), .bytes(mailbox.opener.bytes), .int(Int(mailbox.state.rawValue)),
            .int(mailbox.expires))
    }

    func save(_ mailbox: StoredMailbox) throws {
        try run(
            "UPDATE mailboxes SET state = ?2, answer = ?3, expires = ?4 WHERE id = ?1", .bytes(mailbox.id.bytes),
            .int(Int(mailbox.state.rawValue)), .bytes(mailbox.answer?.encoded), .int(mailbox.expires))
    }

    func remove(_ mailbox: StoredMailbox) throws {
        try run("DELETE FROM mailboxes WHERE id = ?1", .bytes(mailbox.id.bytes))
    }
}
