import NotewrapProtocol
import NotewrapSQLite
import NotewrapSupport

struct SQLiteSession: SQLSession {
    let database: Database

    /// A write has the whole database to itself.
    var lockClause: String { "" }

    func rows(_ sql: String, _ values: [SQLField]) throws -> [SQLRow] {
        let bound = values.map { value -> any SQLValue in
            switch value {
            case .int(let number): number
            case .bytes(let bytes): bytes
            case .text(let text): text
            }
        }
        return try database.all(sql, list: bound) { row in
            SQLRow(
                (0..<row.columnCount).map {
                    row.isNull($0) ? nil : row.isInteger($0) ? .int(row.int($0)) : .bytes(row.bytes($0))
                })
        }
    }

    /// One process serves an SQLite file, and it wakes its own long polls.
    func announce(_ account: AccountName) {}

    func reclaimSpace() { try? database.execute("PRAGMA incremental_vacuum") }
}
