import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

extension RelayTransaction {
    private static let selectAccounts: String = """
        SELECT id, name, created, chain, hold_earned_by, hold_until, used, quota, overdraft, keyring_overdraft
        FROM accounts
        """

    func hasAccounts() throws -> Bool { try !run("SELECT 1 FROM accounts LIMIT 1").isEmpty }

    /// In a write, no other transaction may change the account until this one ends.
    func account(named name: AccountName) throws -> Account? {
        try run(Self.selectAccounts + " WHERE name = ?1" + session.lockClause, .text(name.text)).first.map(Self.account)
    }

    /// Visits the accounts from the oldest on.
    func accounts(_ visit: (Account) throws -> Void) throws {
        var last = 0
        while true {
            let page = try run(Self.selectAccounts + " WHERE id > ?1 ORDER BY id LIMIT 256", .int(last)).map(
                Self.account)
            try page.forEach(visit)
            guard let end = page.last else { return }
            last = end.id
        }
    }

    /// Nil if the name is taken.
    func addAccount(named name: AccountName, chain: Chain, now: Int) throws -> Account? {
        try run(
            "INSERT INTO accounts (name, created, chain) VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING RETURNING id",
            .text(name.text), .int(now), .bytes(chain.encoded)
        ).first.map { Account(id: try $0.int(0), name: name, created: now, chain: chain) }
    }

    func save(_ account: Account) throws {
        try run(
            """
            UPDATE accounts SET chain = ?2, hold_earned_by = ?3, hold_until = ?4, used = ?5, quota = ?6,
            overdraft = ?7, keyring_overdraft = ?8 WHERE id = ?1
            """,
            .int(account.id), .bytes(account.chain.encoded), .int(account.hold.earnedBy), .int(account.hold.until),
            .int(account.used), .int(account.quota), .int(account.overdraft.shrinking), .int(account.overdraft.keyrings)
        )
    }

    /// Ends all access and frees the name. `removeRemains` takes the bulk away afterwards.
    func delete(_ account: Account) throws {
        try run("DELETE FROM accounts WHERE id = ?1", .int(account.id))
        try run("DELETE FROM members WHERE account = ?1", .int(account.id))
        try run("DELETE FROM mailboxes WHERE account = ?1", .bytes(account.name.encoded))
        try replaceSlots(of: account, with: [])
        try run("INSERT INTO deleted_accounts VALUES (?1)", .int(account.id))
    }

    /// Removes a little of what deleted accounts held, so that other writes get their turn. False if nothing was left.
    func removeRemains() throws -> Bool {
        guard let id = try run("SELECT id FROM deleted_accounts LIMIT 1" + session.lockClause).first?.int(0) else {
            return false
        }
        let entries = try run(
            """
            DELETE FROM entries WHERE account = ?1
            AND sequence IN (SELECT sequence FROM entries WHERE account = ?1 LIMIT 256) RETURNING 1
            """, .int(id))
        let blobs = try run("SELECT hash FROM blobs WHERE account = ?1 LIMIT 16", .int(id))
        for blob in blobs { try removeBlob(blob.value(0), ofAccount: id) }
        if entries.isEmpty, blobs.isEmpty { try run("DELETE FROM deleted_accounts WHERE id = ?1", .int(id)) }
        return true
    }

    func membership(of key: VerifyingKey, in account: Account) throws -> Membership? {
        try run("SELECT since, until FROM members WHERE account = ?1 AND key = ?2", .int(account.id), .bytes(key.bytes))
            .first.map(Self.membership)
    }

    func memberships(in account: Account) throws -> [(key: VerifyingKey, membership: Membership)] {
        try run("SELECT since, until, key FROM members WHERE account = ?1 ORDER BY key", .int(account.id)).map {
            (try $0.value(2), try Self.membership($0))
        }
    }

    func setMembership(_ membership: Membership, of key: VerifyingKey, in account: Account) throws {
        try run(
            "INSERT INTO members VALUES (?1, ?2, ?3, ?4) ON CONFLICT (account, key) DO UPDATE SET since = ?3, until = ?4",
            .int(account.id), .bytes(key.bytes), .int(membership.since), .int(membership.until))
    }

    private static func membership(_ row: SQLRow) throws -> Membership {
        Membership(since: try row.int(0), until: try row.optionalInt(1))
    }

    private static func account(_ row: SQLRow) throws -> Account {
        try Account(
            id: row.int(0), name: AccountName(decoding: row.bytes(1).encoded), created: row.int(2), chain: row.value(3),
            hold: Hold(earnedBy: row.int(4), until: row.int(5)), used: row.int(6), quota: row.optionalInt(7),
            overdraft: Overdraft(shrinking: row.int(8), keyrings: row.int(9)))
    }
}
