import CPostgres
import Glibc
import NotewrapProtocol
import NotewrapRelay
import NotewrapSupport

/// One libpq connection, which serves one thread at a time.
final class PostgresConnection: SQLSession, @unchecked Sendable {
    static let channel: String = "notewrap_relay"

    private static let (bytea, int8, int4, text): (Oid, Oid, Oid, Oid) = (17, 20, 23, 25)
    /// They end the wait for a server that has vanished. The URL comes after them, so it can override them.
    private static let defaults: [(keyword: String, value: String)] = [
        ("connect_timeout", "5"), ("keepalives_idle", "15"), ("keepalives_interval", "5"), ("keepalives_count", "3"),
        ("tcp_user_timeout", "30000"), ("fallback_application_name", "notewrap-relay"),
    ]

    var lockClause: String = ""
    private let connection: OpaquePointer
    private let patience: Duration

    /// - Parameter patience: The wait for each answer. A server that has frozen keeps its socket alive, and never
    ///   gets to its own `statement_timeout`.
    init(_ address: PostgresAddress, patience: Duration) throws {
        self.patience = patience
        let verification: [(keyword: String, value: String)] =
            address.isVerifiedByDefault ? [("sslmode", "verify-full")] : []
        let settings = Self.defaults + verification + [("dbname", address.url)]
        let (keywords, values) = (settings.map { strdup($0.keyword) }, settings.map { strdup($0.value) })
        defer { for text in keywords + values { free(text) } }
        guard
            let connection = PQconnectdbParams(
                keywords.map { UnsafePointer($0) } + [nil], values.map { UnsafePointer($0) } + [nil], 1)
        else { throw PostgresError("libpq is out of memory") }
        self.connection = connection
        guard PQstatus(connection) == CONNECTION_OK, PQsetnonblocking(connection, 1) == 0 else { throw failure(nil) }
        PQsetNoticeProcessor(connection, { _, _ in }, nil)
        // The last two keep a replica that has frozen from holding an account's lock for ever. The first keeps a
        // server's setting from turning an acknowledgement into a guess; stronger settings stay.
        try execute(
            """
            SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
            SET statement_timeout = '30s'; SET idle_in_transaction_session_timeout = '60s'
            """)
    }

    deinit { PQfinish(connection) }

    /// Whether it is connected and outside any transaction.
    var isReusable: Bool { PQtransactionStatus(connection) == PQTRANS_IDLE }

    /// Runs statements that take no values, and gives the last one's command tag.
    @discardableResult
    func execute(_ script: String) throws -> String {
        try use(sent: PQsendQuery(connection, script)) { PQcmdStatus($0).map { String(cString: $0) } ?? "" }
    }

    func rows(_ sql: String, _ values: [SQLField]) throws -> [SQLRow] {
        let fields = values.map(Self.binary)
        // The extra byte gives an empty value an address: a null pointer would mean NULL.
        let joined = fields.reduce(into: Bytes()) { $0 += $1.bytes ?? [] } + [0]
        let sent = joined.withUnsafeBytes { buffer in
            var next = buffer.bindMemory(to: CChar.self).baseAddress
            let pointers = fields.map { field -> UnsafePointer<CChar>? in
                defer { next = next?.advanced(by: field.bytes?.count ?? 0) }
                return field.bytes == nil ? nil : next
            }
            return PQsendQueryParams(
                connection, sql.utf8.map { $0 == UInt8(ascii: "?") ? UInt8(ascii: "$") : $0 }.text, Int32(fields.count),
                fields.map(\.type), pointers, fields.map { Int32(clamping: $0.bytes?.count ?? 0) },
                fields.map { _ in 1 }, 1)
        }
        return try use(sent: sent) { result in
            (0..<PQntuples(result)).map { row in SQLRow((0..<PQnfields(result)).map { Self.field(result, row, $0) }) }
        }
    }

    func announce(_ account: AccountName) throws {
        _ = try rows("SELECT pg_notify(?1, ?2)", [.text(Self.channel), .text(account.text)])
    }

    /// Waits for announcements, after a LISTEN. It throws if the connection is lost.
    func announcements(within milliseconds: Int32) throws -> [AccountName] {
        var watched = pollfd(fd: PQsocket(connection), events: Int16(POLLIN), revents: 0)
        poll(&watched, 1, milliseconds)
        guard PQconsumeInput(connection) == 1, PQstatus(connection) == CONNECTION_OK else { throw failure(nil) }
        var accounts: [AccountName] = []
        while let notice = PQnotifies(connection) {
            if let name = notice.pointee.extra.flatMap({ AccountName(String(cString: $0)) }) { accounts.append(name) }
            PQfreemem(notice)
        }
        return accounts
    }

    /// Waits for the results of what was just sent, and passes the last one on. A failure is always the last.
    private func use<Value>(sent: Int32, _ body: (OpaquePointer?) -> Value) throws -> Value {
        guard sent == 1 else { throw failure(nil) }
        let deadline = ContinuousClock.now + patience
        var result: OpaquePointer?
        defer { PQclear(result) }
        while true {
            let unsent = PQflush(connection)
            guard unsent >= 0 else { throw failure(result) }
            if unsent == 0, PQisBusy(connection) == 0 {
                guard let next = PQgetResult(connection) else { break }
                PQclear(result)
                result = next
                continue
            }
            let left = deadline - .now
            guard left > .zero else { throw PostgresError("PostgreSQL gave no answer within the limit of \(patience)") }
            var watched = pollfd(
                fd: PQsocket(connection), events: Int16(POLLIN | (unsent == 1 ? POLLOUT : 0)), revents: 0)
            poll(&watched, 1, Int32(left / .milliseconds(1)) + 1)
            guard PQconsumeInput(connection) == 1 else { throw failure(result) }
        }
        guard [PGRES_COMMAND_OK, PGRES_TUPLES_OK].contains(PQresultStatus(result)) else { throw failure(result) }
        return body(result)
    }

    /// Only the primary message: the detail quotes the rows involved.
    private func failure(_ result: OpaquePointer?) -> PostgresError {
        let message = PQresultErrorField(result, Int32(UInt8(ascii: "M"))) ?? PQerrorMessage(connection)
        let line = message.flatMap { String(cString: $0).split(separator: "\n").first } ?? "no reason given"
        return PostgresError("PostgreSQL: " + String(line).printable)
    }

    private static func binary(_ field: SQLField) -> (type: Oid, bytes: Bytes?) {
        switch field {
        case .int(let number): (int8, number.map { withUnsafeBytes(of: Int64($0).bigEndian) { Bytes($0) } })
        case .bytes(let bytes): (bytea, bytes)
        case .text(let string): (text, Bytes(string.utf8))
        }
    }

    private static func field(_ result: OpaquePointer?, _ row: Int32, _ column: Int32) -> SQLField? {
        guard PQgetisnull(result, row, column) == 0 else { return nil }
        let bytes = UnsafeRawBufferPointer(
            start: PQgetvalue(result, row, column), count: Int(PQgetlength(result, row, column)))
        return [int8, int4].contains(PQftype(result, column))
            ? .int(bytes.reduce(0) { $0 << 8 | Int($1) }) : .bytes(Bytes(bytes))
    }
}
