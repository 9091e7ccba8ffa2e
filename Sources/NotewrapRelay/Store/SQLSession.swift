import NotewrapProtocol
import NotewrapSupport

/// All that differs between databases within a transaction. The statements themselves are the same for each.
package protocol SQLSession {
    /// Ends a SELECT whose rows no other write may change until this transaction ends.
    var lockClause: String { get }
    /// Runs one statement, whose parameters are `?1`, `?2` and so on.
    func rows(_ sql: String, _ values: [SQLField]) throws -> [SQLRow]
    /// Tells the store's observers, if and when this transaction commits.
    func announce(_ account: AccountName) throws
    /// Gives the space of deleted rows back to the file system, where the database does not see to that.
    func reclaimSpace()
}

extension SQLSession {
    package func reclaimSpace() {}
}

package enum SQLField {
    case int(Int?)
    case bytes(Bytes?)
    case text(String)
}

package struct SQLRow {
    private static let mismatch: FormatError = FormatError("the database has a value of the wrong type or range")

    private let fields: [SQLField?]

    package init(_ fields: [SQLField?]) { self.fields = fields }

    func isNull(_ column: Int) -> Bool { field(column) == nil }

    package func int(_ column: Int) throws -> Int {
        guard case .int(let value?) = field(column), (0...ByteReader.largestNumber).contains(value) else {
            throw Self.mismatch
        }
        return value
    }

    func optionalInt(_ column: Int) throws -> Int? { isNull(column) ? nil : try int(column) }

    package func bytes(_ column: Int) throws -> Bytes {
        guard case .bytes(let value?) = field(column) else { throw Self.mismatch }
        return value
    }

    func value<Value: BinaryCodable>(_ column: Int) throws -> Value { try Value(decoding: bytes(column)) }

    private func field(_ column: Int) -> SQLField? { fields.indices.contains(column) ? fields[column] : nil }
}
