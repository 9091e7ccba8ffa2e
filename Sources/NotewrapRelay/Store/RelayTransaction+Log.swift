import NotewrapProtocol
import NotewrapSupport

extension RelayTransaction {
    private static let entriesInPage: Int = 32
    private static let headersInPage: Int = 128

    /// Adds to `account.used`, which the caller saves.
    func addEntry(_ entry: Entry, to account: inout Account) throws {
        try run(
            "INSERT INTO entries VALUES (?1, ?2, ?3, ?4)", .int(account.id), .int(entry.header.sequence),
            .bytes(entry.header.encoded), .bytes(entry.body))
        account.used += entry.size
    }

    func entry(_ sequence: Int, of account: Account) throws -> Entry? {
        try run(
            "SELECT header, body FROM entries WHERE account = ?1 AND sequence = ?2", .int(account.id), .int(sequence)
        )
        .first.map(Self.entry)
    }

    func setBody(_ body: Bytes, ofEntry sequence: Int, in account: Account) throws {
        try run(
            "UPDATE entries SET body = ?3 WHERE account = ?1 AND sequence = ?2", .int(account.id), .int(sequence),
            .bytes(body))
    }

    /// Takes from `account.used`, which the caller saves.
    func removeSealedBodies(after start: Int, through end: Int, from account: inout Account) throws {
        let which = """
            WHERE account = ?1 AND sequence > ?2 AND sequence <= ?3 AND body IS NOT NULL
            AND substr(header, 2, 1) IN (?4, ?5)
            """
        let values: [SQLField] = [
            .int(account.id), .int(start), .int(end), .bytes([Header.Kind.change.rawValue]),
            .bytes([Header.Kind.checkpoint.rawValue]),
        ]
        let freed = try session.rows("SELECT coalesce(sum(length(body)), 0) FROM entries " + which, values)
        _ = try session.rows("UPDATE entries SET body = NULL " + which, values)
        account.used = max(try account.used - (freed.first?.int(0) ?? 0), 0)
    }

    private static func entry(_ row: SQLRow) throws -> Entry {
        try Entry(header: row.value(0), body: row.isNull(1) ? nil : row.bytes(1))
    }

    /// Visits entries in order, for as long as `visit` returns true.
    ///
    /// - Parameter bodiesFrom: Changes and checkpoints before this entry come without their bodies.
    func entries(of account: Account, from sequence: Int, bodiesFrom: Int = 0, while visit: (Entry) throws -> Bool)
        throws
    {
        var next = sequence
        while true {
            // Keyring entries are rare, so many headers make a small page. A header's second byte is its kind.
            let count = next + Self.headersInPage <= bodiesFrom ? Self.headersInPage : Self.entriesInPage
            let page = try run(
                """
                SELECT header, CASE WHEN sequence >= ?4 OR substr(header, 2, 1) NOT IN (?5, ?6) THEN body END, sequence
                FROM entries WHERE account = ?1 AND sequence >= ?2 ORDER BY sequence LIMIT ?3
                """, .int(account.id), .int(next), .int(count), .int(bodiesFrom), .bytes([Header.Kind.change.rawValue]),
                .bytes([Header.Kind.checkpoint.rawValue]))
            for row in page {
                guard try visit(Self.entry(row)) else { return }
                next = try row.int(2) + 1
            }
            guard page.count == count else { return }
        }
    }

    func slots(of account: Account) throws -> [Bytes] {
        try run("SELECT record FROM slots WHERE account = ?1 ORDER BY place", .int(account.id)).map { try $0.bytes(0) }
    }

    func replaceSlots(of account: Account, with slots: [Bytes]) throws {
        try run("DELETE FROM slots WHERE account = ?1", .int(account.id))
        for (place, slot) in slots.enumerated() {
            try run("INSERT INTO slots VALUES (?1, ?2, ?3)", .int(account.id), .int(place), .bytes(slot))
        }
    }
}
