import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

extension RelayTransaction {
    /// Bounds the work of one request. The next removes more.
    private static let unnamedAtOnce: Int = 65_536

    /// Takes a blob that the account lacks. Adds to `account.used`, which the caller saves.
    func addBlob(_ hash: Digest, at location: BlobLocation, to account: inout Account, now: Int) throws {
        var dataID: Int? = 0
        var object: ObjectName?
        switch location {
        case .row(let data): dataID = try addBlobData(data)
        case .object(let name, _): object = name
        }
        try run(
            "INSERT INTO blobs VALUES (?1, ?2, ?3, ?4, NULL, ?5, ?6)", .int(account.id), .bytes(hash.bytes),
            .int(location.size), .int(now), .int(dataID), .bytes(object?.bytes))
        account.used += location.size + Limits.blobOverhead
    }

    func addBlobData(_ data: Bytes) throws -> Int? {
        try run("INSERT INTO blob_data (data) VALUES (?1) RETURNING id", .bytes(data)).first?.int(0)
    }

    func location(ofBlob hash: Digest, of account: Account) throws -> BlobLocation? {
        let rows: [SQLRow] = try run(
            "SELECT object, size, data FROM blobs LEFT JOIN blob_data ON id = data_id WHERE account = ?1 AND hash = ?2",
            .int(account.id), .bytes(hash.bytes))
        guard let row = rows.first else { return nil }
        if !row.isNull(0) { return try .object(row.value(0), size: row.int(1)) }
        return row.isNull(2) ? nil : try .row(row.bytes(2))
    }

    func row(ofBlob hash: Digest, of account: Account) throws -> BlobRow? {
        try run("SELECT object, size FROM blobs WHERE account = ?1 AND hash = ?2", .int(account.id), .bytes(hash.bytes))
            .first.map { try BlobRow(object: $0.isNull(0) ? nil : $0.value(0), size: $0.int(1)) }
    }

    func hasBlob(_ hash: Digest, of account: Account) throws -> Bool {
        try !run("SELECT 1 FROM blobs WHERE account = ?1 AND hash = ?2", .int(account.id), .bytes(hash.bytes)).isEmpty
    }

    /// Records the first entry that names the blob, which keeps it from expiring. False if the blob is missing.
    @discardableResult
    func nameBlob(_ hash: Digest, of account: Account, by sequence: Int) throws -> Bool {
        try !run(
            "UPDATE blobs SET named_by = coalesce(named_by, ?3) WHERE account = ?1 AND hash = ?2 RETURNING 1",
            .int(account.id), .bytes(hash.bytes), .int(sequence)
        ).isEmpty
    }

    /// As `nameBlob`, but false too if an entry names the blob already.
    func nameStrayBlob(_ hash: Digest, of account: Account, by sequence: Int) throws -> Bool {
        try !run(
            "UPDATE blobs SET named_by = ?3 WHERE account = ?1 AND hash = ?2 AND named_by IS NULL RETURNING 1",
            .int(account.id), .bytes(hash.bytes), .int(sequence)
        ).isEmpty
    }

    func blobs(of account: Account, _ visit: (_ hash: Digest, _ uploaded: Int, _ namedBy: Int?) throws -> Void) throws {
        var last: Bytes = []
        while true {
            let page = try run(
                "SELECT hash, uploaded, named_by FROM blobs WHERE account = ?1 AND hash > ?2 ORDER BY hash LIMIT 1024",
                .int(account.id), .bytes(last))
            for row in page { try visit(row.value(0), row.int(1), row.optionalInt(2)) }
            guard let end = page.last else { return }
            last = try end.bytes(0)
        }
    }

    /// The account's bytes, without the blobs that no entry names.
    func heldBytes(of account: Account) throws -> Int {
        let unnamed = try run(
            "SELECT CAST(coalesce(sum(size + ?2), 0) AS bigint) FROM blobs WHERE account = ?1 AND named_by IS NULL",
            .int(account.id), .int(Limits.blobOverhead))
        return max(try account.used - (unnamed.first?.int(0) ?? 0), 0)
    }

    func unnamedBlobs(of account: Account) throws -> [Digest] {
        try run(
            "SELECT hash FROM blobs WHERE account = ?1 AND named_by IS NULL LIMIT ?2", .int(account.id),
            .int(Self.unnamedAtOnce)
        ).map { try $0.value(0) }
    }

    func isUnnamed(_ hash: Digest, of account: Account) throws -> Bool {
        try !run(
            "SELECT 1 FROM blobs WHERE account = ?1 AND hash = ?2 AND named_by IS NULL", .int(account.id),
            .bytes(hash.bytes)
        ).isEmpty
    }

    /// Removes a few of the blobs that no entry names and that were uploaded before `time`. Nil if there are none.
    func removeUnnamedBlobs(before time: Int) throws -> Int? {
        let due = try run(
            """
            SELECT name, hash FROM blobs JOIN accounts ON id = account WHERE named_by IS NULL AND uploaded < ?1
            ORDER BY uploaded LIMIT 16
            """, .int(time))
        guard let name = try due.first?.bytes(0) else { return nil }
        guard var account = try account(named: AccountName(decoding: name.encoded)) else { return 0 }
        var count = 0
        for row in due where try row.bytes(0) == name {
            // Asked again now that the account is locked, since an append may have named it meanwhile.
            let unnamed = try run(
                "SELECT 1 FROM blobs WHERE account = ?1 AND hash = ?2 AND named_by IS NULL AND uploaded < ?3",
                .int(account.id), .bytes(row.bytes(1)), .int(time))
            guard !unnamed.isEmpty else { continue }
            try removeBlob(row.value(1), from: &account)
            count += 1
        }
        try save(account)
        return count
    }

    /// Takes from `account.used`, which the caller saves.
    func removeBlob(_ hash: Digest, from account: inout Account) throws {
        account.used = max(try account.used - removeBlob(hash, ofAccount: account.id), 0)
    }

    /// Returns what the blob counted for in the quota.
    @discardableResult
    func removeBlob(_ hash: Digest, ofAccount id: Int) throws -> Int {
        let removed = try run(
            "DELETE FROM blobs WHERE account = ?1 AND hash = ?2 RETURNING data_id, size, object", .int(id),
            .bytes(hash.bytes))
        for row in removed {
            if row.isNull(2) {
                try run("DELETE FROM blob_data WHERE id = ?1", .int(row.int(0)))
            } else {
                try doomUnlessNamed(row.value(2))
            }
        }
        return try removed.first.map { try $0.int(1) + Limits.blobOverhead } ?? 0
    }
}
