import NotewrapCrypto
import NotewrapProtocol
import NotewrapSQLite
import NotewrapSupport

struct SQLiteTransaction: RelayTransaction {
    let database: Database

    func relayKey(candidate: Bytes) throws -> Bytes {
        try database.run("INSERT OR IGNORE INTO settings VALUES ('relay key', ?)", candidate)
        return try database.first("SELECT value FROM settings WHERE name = 'relay key'") { $0.bytes(0) } ?? candidate
    }

    func addInvite(hash: Digest, expires: Int) throws {
        try database.run("INSERT INTO invites VALUES (?, ?)", hash.bytes, expires)
    }

    func useInvite(hash: Digest, now: Int) throws -> Bool {
        try database.run("DELETE FROM invites WHERE expires < ?", now)
        return try database.run("DELETE FROM invites WHERE hash = ?", hash.bytes) == 1
    }

    func useChallenge(_ nonce: Bytes, expires: Int, now: Int) throws -> Bool {
        try database.run("DELETE FROM used_challenges WHERE expires < ?", now)
        return try database.run("INSERT OR IGNORE INTO used_challenges VALUES (?, ?)", expires, nonce) == 1
    }

    func hasAccounts() throws -> Bool { try database.first("SELECT 1 FROM accounts LIMIT 1") { _ in true } ?? false }

    func account(named name: AccountName) throws -> Account? {
        try database.first(
            "SELECT id, created, chain, hold_earned_by, hold_until FROM accounts WHERE name = ?", name.text
        ) {
            Account(
                id: $0.int(0), name: name, created: $0.int(1), chain: try $0.value(2),
                hold: Hold(earnedBy: $0.int(3), until: $0.int(4)))
        }
    }

    func addAccount(named name: AccountName, chain: Chain, now: Int) throws -> Account {
        try database.run("INSERT INTO accounts (name, created, chain) VALUES (?, ?, ?)", name.text, now, chain.encoded)
        return Account(id: database.lastRowID, name: name, created: now, chain: chain)
    }

    func save(_ account: Account) throws {
        try database.run(
            "UPDATE accounts SET chain = ?, hold_earned_by = ?, hold_until = ? WHERE id = ?", account.chain.encoded,
            account.hold.earnedBy, account.hold.until, account.id)
    }

    func membership(of key: VerifyingKey, in account: Account) throws -> Membership? {
        try database.first("SELECT since, until FROM members WHERE account = ? AND key = ?", account.id, key.bytes) {
            Membership(since: $0.int(0), until: $0.isNull(1) ? nil : $0.int(1))
        }
    }

    func setMembership(_ membership: Membership, of key: VerifyingKey, in account: Account) throws {
        try database.run(
            "INSERT OR REPLACE INTO members VALUES (?, ?, ?, ?)", account.id, key.bytes, membership.since,
            membership.until)
    }

    func addEntry(_ entry: Entry, to account: Account) throws {
        try database.run(
            "INSERT INTO entries VALUES (?, ?, ?, ?)", account.id, entry.header.sequence, entry.header.encoded,
            entry.body)
    }

    func entries(of account: Account, from sequence: Int, while visit: (Entry) throws -> Bool) throws {
        try database.scan(
            "SELECT header, body FROM entries WHERE account = ? AND sequence >= ? ORDER BY sequence", account.id,
            sequence
        ) { try visit(Entry(header: $0.value(0), body: $0.isNull(1) ? nil : $0.bytes(1))) }
    }

    func slots(of account: Account) throws -> [Bytes] {
        try database.all("SELECT record FROM slots WHERE account = ? ORDER BY place", account.id) { $0.bytes(0) }
    }

    func replaceSlots(of account: Account, with slots: [Bytes]) throws {
        try database.run("DELETE FROM slots WHERE account = ?", account.id)
        for (place, slot) in slots.enumerated() {
            try database.run("INSERT INTO slots VALUES (?, ?, ?)", account.id, place, slot)
        }
    }

    func addBlob(_ data: Bytes, hash: Digest, to account: Account, now: Int) throws {
        guard try !hasBlob(hash, of: account) else { return }
        try database.run("INSERT INTO blob_data (data) VALUES (?)", data)
        try database.run(
            "INSERT INTO blobs VALUES (?, ?, ?, ?, NULL, ?)", account.id, hash.bytes, data.count, now,
            database.lastRowID)
    }

    func blob(_ hash: Digest, of account: Account) throws -> Bytes? {
        try database.first(
            "SELECT data FROM blobs JOIN blob_data ON id = data_id WHERE account = ? AND hash = ?", account.id,
            hash.bytes
        ) { $0.bytes(0) }
    }

    func hasBlob(_ hash: Digest, of account: Account) throws -> Bool {
        try database.first("SELECT 1 FROM blobs WHERE account = ? AND hash = ?", account.id, hash.bytes) { _ in true }
            ?? false
    }

    func nameBlob(_ hash: Digest, of account: Account, by sequence: Int) throws -> Bool {
        try database.run(
            "UPDATE blobs SET named_by = coalesce(named_by, ?) WHERE account = ? AND hash = ?", sequence, account.id,
            hash.bytes) == 1
    }
}
