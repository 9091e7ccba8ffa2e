import NotewrapCrypto
import NotewrapSupport

/// A blob whose bytes are in the database.
struct BlobInRow {
    let account: Int
    let hash: Digest
    let dataID: Int
    let data: Bytes
}

/// What the database knows of the objects in a `BlobStore`. An object is *doomed* from the commit that deletes its row
/// until its bytes are gone.
extension RelayTransaction {
    static let objectsAtOnce: Int = 64
    /// The condition is spelt as the index `large_blobs_in_rows` has it.
    private static let largeInRows: String = """
        FROM blobs JOIN blob_data ON id = data_id WHERE object IS NULL AND size > \(BlobKeeper.largestInRow)
        """

    func hasObjects() throws -> Bool { try !run("SELECT 1 FROM blobs WHERE object IS NOT NULL LIMIT 1").isEmpty }

    /// Takes up to `objectsAtOnce`.
    func unnamedObjects(among names: [ObjectName]) throws -> [ObjectName] {
        let places: String = (1...Self.objectsAtOnce).map { "?\($0)" }.joined(separator: ", ")
        let values: [SQLField] = (0..<Self.objectsAtOnce).map { .bytes($0 < names.count ? names[$0].bytes : nil) }
        let rows: [SQLRow] = try session.rows("SELECT object FROM blobs WHERE object IN (\(places))", values)
        let named: Set<ObjectName> = Set(try rows.map { try $0.value(0) })
        return names.filter { !named.contains($0) }
    }

    func doomUnlessNamed(_ name: ObjectName) throws {
        try run(
            """
            INSERT INTO doomed_objects SELECT ?1, 0 WHERE NOT EXISTS (SELECT 1 FROM blobs WHERE object = ?1)
            ON CONFLICT DO NOTHING
            """, .bytes(name.bytes))
    }

    func hasDoomedObjects() throws -> Bool { try !run("SELECT 1 FROM doomed_objects LIMIT 1").isEmpty }

    /// It counts the try, because neither database flushes for a commit that has changed nothing.
    func takeDoomedObjects() throws -> [ObjectName] {
        try run(
            """
            UPDATE doomed_objects SET tries = tries + 1
            WHERE object IN (SELECT object FROM doomed_objects LIMIT ?1\(unlockedClause)) RETURNING object
            """, .int(Self.objectsAtOnce)
        ).map { try $0.value(0) }
    }

    func forgetDoomedObjects(_ names: [ObjectName]) throws {
        for name in names.sorted() { try run("DELETE FROM doomed_objects WHERE object = ?1", .bytes(name.bytes)) }
    }

    func forgetAllDoomedObjects() throws { try run("DELETE FROM doomed_objects") }

    /// A few of them, in the order of their names.
    func objects(after last: ObjectName) throws -> [(name: ObjectName, hash: Digest)] {
        try run("SELECT object, hash FROM blobs WHERE object > ?1 ORDER BY object LIMIT 16", .bytes(last.bytes)).map {
            (try $0.value(0), try $0.value(1))
        }
    }

    /// Puts an object's bytes into the row that names it, if there still is one.
    func replace(_ name: ObjectName, with data: Bytes) throws {
        let id: Int? = try addBlobData(data)
        let changed: [SQLRow] = try run(
            "UPDATE blobs SET object = NULL, data_id = ?2 WHERE object = ?1 RETURNING 1", .bytes(name.bytes), .int(id))
        if changed.isEmpty { try run("DELETE FROM blob_data WHERE id = ?1", .int(id)) }
    }

    func hasLargeBlobsInRows() throws -> Bool { try !run("SELECT 1 \(Self.largeInRows) LIMIT 1").isEmpty }

    /// A few of them.
    func largeBlobsInRows() throws -> [BlobInRow] {
        try run("SELECT account, hash, id, data \(Self.largeInRows) LIMIT 8").map {
            try BlobInRow(account: $0.int(0), hash: $0.value(1), dataID: $0.int(2), data: $0.bytes(3))
        }
    }

    /// Dooms the object instead if the row has changed since it was read.
    func replace(_ row: BlobInRow, with name: ObjectName) throws {
        let changed: [SQLRow] = try run(
            "UPDATE blobs SET object = ?4, data_id = 0 WHERE account = ?1 AND hash = ?2 AND data_id = ?3 RETURNING 1",
            .int(row.account), .bytes(row.hash.bytes), .int(row.dataID), .bytes(name.bytes))
        guard !changed.isEmpty else { return try doomUnlessNamed(name) }
        try run("DELETE FROM blob_data WHERE id = ?1", .int(row.dataID))
    }
}
