import CSQLite
import NotewrapSupport

/// A value that can be bound to a statement's `?`.
package protocol SQLValue {
    func bind(to statement: OpaquePointer, at index: Int32) -> Int32
}

extension Int: SQLValue {
    package func bind(to statement: OpaquePointer, at index: Int32) -> Int32 {
        sqlite3_bind_int64(statement, index, Int64(self))
    }
}

extension String: SQLValue {
    package func bind(to statement: OpaquePointer, at index: Int32) -> Int32 {
        nw_sqlite_bind_text(statement, index, self, Int32(clamping: utf8.count))
    }
}

extension Array: SQLValue where Element == UInt8 {
    package func bind(to statement: OpaquePointer, at index: Int32) -> Int32 {
        nw_sqlite_bind_blob(statement, index, self, UInt64(count))
    }
}

extension Optional: SQLValue where Wrapped: SQLValue {
    package func bind(to statement: OpaquePointer, at index: Int32) -> Int32 {
        self?.bind(to: statement, at: index) ?? sqlite3_bind_null(statement, index)
    }
}

/// The current row of a query. It is valid only inside the closure that receives it.
package struct Row {
    let statement: OpaquePointer

    package var columnCount: Int32 { sqlite3_column_count(statement) }

    package func isInteger(_ column: Int32) -> Bool { sqlite3_column_type(statement, column) == SQLITE_INTEGER }

    package func isNull(_ column: Int32) -> Bool { sqlite3_column_type(statement, column) == SQLITE_NULL }

    package func int(_ column: Int32) -> Int { Int(sqlite3_column_int64(statement, column)) }

    package func bytes(_ column: Int32) -> Bytes {
        let start = sqlite3_column_blob(statement, column)
        return Bytes(UnsafeRawBufferPointer(start: start, count: Int(sqlite3_column_bytes(statement, column))))
    }

    package func value<Value: BinaryCodable>(_ column: Int32) throws -> Value { try Value(decoding: bytes(column)) }
}
