import CSQLite
import Glibc
import NotewrapSupport

/// Never holds the values that were bound to a statement.
package struct DatabaseError: Error, CustomStringConvertible {
    package let code: Int32
    package let description: String

    package var isDamage: Bool { code == SQLITE_CORRUPT || code == SQLITE_NOTADB }

    package var isFull: Bool { code == SQLITE_FULL }
}

/// Makes writers take turns before SQLite sees them. Its own waiting is neither fair nor prompt.
package protocol WriteGate: AnyObject {
    func enter() throws
    func leave()
}

/// One SQLite connection in WAL mode. Callers serialise its use.
package final class Database {
    /// Empty while its statement is in use, so that a visitor of its rows may run the same SQL.
    private final class Slot {
        var statement: OpaquePointer?
    }

    private static let patienceMilliseconds: Int32 = 30_000

    /// Set when a write fails or is refused for lack of room. Whoever deals with that clears it.
    package var hasLackedRoom: Bool = false
    /// Refuses a write that the disk could take into the log, but not on into the file. Such a log could never be
    /// emptied, and would leave no room to record even a deletion.
    package var refusesToOverfill: Bool = false
    package var gate: (any WriteGate)?
    /// Nil for a database in memory, or on a file system of the caller's.
    let pathOnDisk: String?
    private let connection: OpaquePointer
    private var statements: [String: Slot] = [:]
    private var depth: Int = 0
    private var isDurable: Bool?

    /// - Parameter fileSystem: The name of an SQLite VFS, in place of the real disk.
    package init(path: String, create: Bool, fileSystem: String? = nil) throws {
        var opened: OpaquePointer?
        let flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (create ? SQLITE_OPEN_CREATE : 0)
        let code = sqlite3_open_v2(path, &opened, flags, fileSystem)
        guard code == SQLITE_OK, let opened else {
            sqlite3_close(opened)
            throw DatabaseError(
                code: code, description: "cannot open \(path.printable): \(String(cString: sqlite3_errstr(code)))")
        }
        connection = opened
        let file = sqlite3_db_filename(opened, "main").map { String(cString: $0) }
        pathOnDisk = fileSystem == nil && file != "" ? file : nil
        sqlite3_busy_timeout(connection, Self.patienceMilliseconds)
        try execute("PRAGMA trusted_schema = OFF; PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY")
    }

    deinit {
        for slot in statements.values { sqlite3_finalize(slot.statement) }
        sqlite3_close(connection)
    }

    package var isInTransaction: Bool { depth > 0 }

    /// Runs statements that take no values.
    package func execute(_ script: String) throws { try check(sqlite3_exec(connection, script, nil, nil, nil)) }

    /// Runs one statement, and gives the number of rows that it changed.
    @discardableResult
    package func run(_ sql: String, _ values: any SQLValue...) throws -> Int {
        try step(sql, values) { _ in true }
        return Int(sqlite3_changes(connection))
    }

    package func first<Value>(_ sql: String, _ values: any SQLValue..., map: (Row) throws -> Value) throws -> Value? {
        var result: Value?
        try step(sql, values) {
            result = try map($0)
            return false
        }
        return result
    }

    package func all<Value>(_ sql: String, _ values: any SQLValue..., map: (Row) throws -> Value) throws -> [Value] {
        try all(sql, list: values, map: map)
    }

    /// As `all`, for a caller that has its values in a list.
    package func all<Value>(_ sql: String, list values: [any SQLValue], map: (Row) throws -> Value) throws -> [Value] {
        var results: [Value] = []
        try step(sql, values) {
            results.append(try map($0))
            return true
        }
        return results
    }

    /// Visits rows for as long as `visit` returns true.
    package func scan(_ sql: String, _ values: any SQLValue..., while visit: (Row) throws -> Bool) throws {
        try step(sql, values, visit)
    }

    /// Runs `body` on one consistent snapshot.
    package func read<Value>(_ body: () throws -> Value) throws -> Value { try transaction("BEGIN", body) }

    /// Runs `body` atomically. A commit that is not `durable` may be lost in a power cut, but only whole, and not
    /// once a later durable commit has returned.
    package func write<Value>(durable: Bool = true, _ body: () throws -> Value) throws -> Value {
        try gate?.enter()
        defer { gate?.leave() }
        if depth == 0, isDurable != durable {
            try execute("PRAGMA synchronous = " + (durable ? "FULL" : "NORMAL"))
            isDurable = durable
        }
        guard depth == 0, refusesToOverfill else { return try transaction("BEGIN IMMEDIATE", body) }
        let changes: Int32 = sqlite3_total_changes(connection)
        var isShort: Bool = false
        defer { if isShort { _ = try? emptyLogUnlessBusy() } }
        return try transaction("BEGIN IMMEDIATE") {
            let value: Value = try body()
            isShort = try sqlite3_total_changes(connection) != changes && isShortOfRoomToGrow()
            if isShort {
                let flushed: Int32 = sqlite3_db_cacheflush(connection)
                let code: Int32 = try flushed != SQLITE_OK || hasRoomToGrow() ? flushed & 0xff : SQLITE_FULL
                guard code == SQLITE_OK else { throw failure(code, String(cString: sqlite3_errstr(code))) }
            }
            return value
        }
    }

    /// Runs `body`, then undoes all that it wrote.
    package func rehearse<Value>(_ body: () throws -> Value) throws -> Value {
        try gate?.enter()
        defer { gate?.leave() }
        return try transaction("BEGIN IMMEDIATE", end: "ROLLBACK", body)
    }

    /// Moves the write-ahead log into the database. False if another connection is using it: waiting would hold up writers.
    package func emptyLogUnlessBusy() throws -> Bool {
        sqlite3_busy_timeout(connection, 0)
        defer { sqlite3_busy_timeout(connection, Self.patienceMilliseconds) }
        return try first("PRAGMA wal_checkpoint(TRUNCATE)") { $0.int(0) } == 0
    }

    private func transaction<Value>(_ begin: String, end: String = "COMMIT", _ body: () throws -> Value) throws -> Value
    {
        let isNested = depth > 0
        // After some errors SQLite rolls back by itself, and a savepoint would then commit on its own.
        guard !isNested || sqlite3_get_autocommit(connection) == 0 else {
            throw DatabaseError(code: SQLITE_ABORT, description: "the transaction was rolled back")
        }
        try run(isNested ? "SAVEPOINT nested" : begin)
        depth += 1
        defer { depth -= 1 }
        do {
            let value = try body()
            try run(isNested ? "RELEASE nested" : end)
            return value
        } catch {
            try? execute(isNested ? "ROLLBACK TO nested; RELEASE nested" : "ROLLBACK")
            throw error
        }
    }

    private func step(_ sql: String, _ values: [any SQLValue], _ visit: (Row) throws -> Bool) throws {
        let slot = statements[sql] ?? addSlot(for: sql)
        var prepared = slot.statement.take()
        if prepared == nil { try check(sqlite3_prepare_v2(connection, sql, -1, &prepared, nil)) }
        guard let statement = prepared else { return }
        defer {
            sqlite3_reset(statement)
            sqlite3_clear_bindings(statement)
            sqlite3_finalize(slot.statement)
            slot.statement = statement
        }
        for (index, value) in values.enumerated() { try check(value.bind(to: statement, at: Int32(index + 1))) }
        while true {
            let code = sqlite3_step(statement)
            guard code == SQLITE_ROW else { return try check(code == SQLITE_DONE ? SQLITE_OK : code) }
            guard try visit(Row(statement: statement)) else { return }
        }
    }

    private func addSlot(for sql: String) -> Slot {
        let slot = Slot()
        statements[sql] = slot
        return slot
    }

    private func check(_ code: Int32) throws {
        guard code != SQLITE_OK else { return }
        // SQLite takes a user's disk quota for a fault of the disk.
        let isOverQuota = code & 0xff == SQLITE_IOERR && [EDQUOT, ENOSPC].contains(sqlite3_system_errno(connection))
        throw failure(isOverQuota ? SQLITE_FULL : code & 0xff, String(cString: sqlite3_errmsg(connection)))
    }

    private func failure(_ code: Int32, _ description: String) -> DatabaseError {
        if code == SQLITE_FULL { hasLackedRoom = true }
        return DatabaseError(code: code, description: description)
    }
}
