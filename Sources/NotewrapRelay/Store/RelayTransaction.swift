import NotewrapCrypto
import NotewrapSupport

/// The relay's statements, in the SQL that SQLite and PostgreSQL share.
package struct RelayTransaction {
    /// The relay's random keys.
    enum Key: String {
        /// Seals tokens and challenges. It is in no backup, so a backup lets nobody log in.
        case tickets = "relay key"
        /// Invents salts for unknown accounts. If those changed at a restore, the real ones would stand out.
        case salts = "salt key"
    }

    let session: any SQLSession

    package init(_ session: any SQLSession) { self.session = session }

    /// Ends a SELECT that locks its rows, and passes over those that another transaction has.
    var unlockedClause: String { session.lockClause.isEmpty ? "" : session.lockClause + " SKIP LOCKED" }

    @discardableResult
    func run(_ sql: String, _ values: SQLField...) throws -> [SQLRow] { try session.rows(sql, values) }

    func key(_ key: Key) throws -> Bytes? {
        try run("SELECT value FROM settings WHERE name = ?1", .text(key.rawValue)).first?.bytes(0)
    }

    /// Stores `candidate` unless there is such a key already.
    func key(_ key: Key, candidate: Bytes) throws -> Bytes {
        try run("INSERT INTO settings VALUES (?1, ?2) ON CONFLICT DO NOTHING", .text(key.rawValue), .bytes(candidate))
        return try self.key(key) ?? candidate
    }

    func removeKey(_ key: Key) throws { try run("DELETE FROM settings WHERE name = ?1", .text(key.rawValue)) }

    func addInvite(hash: Digest, expires: Int, uses: Int) throws {
        try run("INSERT INTO invites VALUES (?1, ?2, ?3)", .bytes(hash.bytes), .int(expires), .int(uses))
    }

    /// Takes one of the invite's uses. False if it has none left, has expired or is unknown.
    func useInvite(hash: Digest, now: Int) throws -> Bool {
        try !run(
            "UPDATE invites SET uses = uses - 1 WHERE hash = ?1 AND expires >= ?2 AND uses > 0 RETURNING 1",
            .bytes(hash.bytes), .int(now)
        ).isEmpty
    }

    /// Records the challenge until it expires. False if it was already recorded.
    func useChallenge(_ nonce: Bytes, expires: Int) throws -> Bool {
        try !run(
            "INSERT INTO used_challenges VALUES (?1, ?2) ON CONFLICT DO NOTHING RETURNING 1", .int(expires),
            .bytes(nonce)
        ).isEmpty
    }

    /// The milliseconds until all that the bucket has been charged is paid off.
    func debt(of bucket: Bytes, at milliseconds: Int) throws -> Int {
        max(try (run("SELECT due FROM rates WHERE bucket = ?1", .bytes(bucket)).first?.int(0) ?? 0) - milliseconds, 0)
    }

    func charge(_ bucket: Bytes, _ cost: Int, at milliseconds: Int) throws {
        try run(
            """
            INSERT INTO rates VALUES (?1, ?2 + ?3) ON CONFLICT (bucket)
            DO UPDATE SET due = CASE WHEN rates.due > ?2 THEN rates.due ELSE ?2 END + ?3
            """, .bytes(bucket), .int(milliseconds), .int(cost))
    }

    /// Removes a batch of each kind of row that has expired. False if there was none.
    func removeExpired(before now: Int) throws -> Bool {
        // Logins lock their buckets in an order of their own, so waiting for one here could deadlock.
        let kinds = [
            ("invites", "hash", "expires", now), ("used_challenges", "expires, nonce", "expires", now),
            ("rates", "bucket", "due", now * 1000), ("mailboxes", "id", "expires", now),
        ]
        return try kinds.map { table, key, time, cut in
            let due = "SELECT \(key) FROM \(table) WHERE \(time) < ?1 LIMIT 4096" + unlockedClause
            return try run("DELETE FROM \(table) WHERE (\(key)) IN (\(due)) RETURNING 1", .int(cut)).count
        }.contains { $0 > 0 }
    }
}
