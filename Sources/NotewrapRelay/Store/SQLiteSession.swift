import CSQLite
import NotewrapProtocol
import NotewrapSQLite
import NotewrapSupport

struct SQLiteSession: SQLSession {
    /// Binds a whole list, and keeps the statement so that its columns' types can be asked for.
    private final class Parameters: SQLValue {
        let values: [SQLField]
        var statement: OpaquePointer?

        init(_ values: [SQLField]) { self.values = values }

        func bind(to statement: OpaquePointer, at first: Int32) -> Int32 {
            self.statement = statement
            for (index, value) in zip(first..., values) {
                let code =
                    switch value {
                    case .int(let number): number.bind(to: statement, at: index)
                    case .bytes(let bytes): bytes.bind(to: statement, at: index)
                    case .text(let text): text.bind(to: statement, at: index)
                    }
                guard code == SQLITE_OK else { return code }
            }
            return SQLITE_OK
        }
    }

    let database: Database

    /// A write has the whole database to itself.
    var lockClause: String { "" }

    func rows(_ sql: String, _ values: [SQLField]) throws -> [SQLRow] {
        let parameters = Parameters(values)
        return try database.all(sql, parameters) { row in
            SQLRow(
                (0..<sqlite3_column_count(parameters.statement)).map { column -> SQLField? in
                    switch sqlite3_column_type(parameters.statement, column) {
                    case SQLITE_NULL: nil
                    case SQLITE_INTEGER: .int(row.int(column))
                    default: .bytes(row.bytes(column))
                    }
                })
        }
    }

    /// One process serves an SQLite file, and it wakes its own long polls.
    func announce(_ account: AccountName) {}

    func reclaimSpace() { try? database.execute("PRAGMA incremental_vacuum") }
}
