import Dispatch
import Glibc
import NotewrapProtocol
import NotewrapRelay
import Synchronization

/// A relay's state in PostgreSQL, which any number of replicas may share.
package final class PostgresRelayStore: RelayStore {
    private static let waitSeconds: Int = 10
    /// The advisory lock that backups share. The one before it is the schema's.
    private static let backupLock: Int = 1_314_345_549

    package let keepsUnflushedWritesInACrash: Bool = false
    private let address: PostgresAddress
    private let patience: Duration
    private let idle: Mutex<[PostgresConnection]> = Mutex([])
    /// Reads have their own share of the connections, so that they do not wait behind flushes.
    private let readers: DispatchSemaphore = DispatchSemaphore(value: 4)
    private let writers: DispatchSemaphore = DispatchSemaphore(value: 12)

    /// Connects, and creates or upgrades the tables.
    ///
    /// - Parameter patience: The wait for each answer. The default lets the server's own limit of 30 s come first.
    package init(_ address: PostgresAddress, patience: Duration = .seconds(35)) throws {
        (self.address, self.patience) = (address, patience)
        try transaction("BEGIN ISOLATION LEVEL READ COMMITTED", among: writers, PostgresSchema.migrate)
    }

    package func read<Value>(_ body: (RelayTransaction) throws -> Value) throws -> Value {
        try transaction("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", among: readers) { connection in
            connection.lockClause = ""
            return try body(RelayTransaction(connection))
        }
    }

    package func write<Value>(durable: Bool, _ body: (RelayTransaction) throws -> Value) throws -> Value {
        let begin = "BEGIN ISOLATION LEVEL READ COMMITTED" + (durable ? "" : "; SET LOCAL synchronous_commit = off")
        return try transaction(begin, among: writers) { connection in
            connection.lockClause = " FOR UPDATE"
            return try body(RelayTransaction(connection))
        }
    }

    package func whileBackingUp<Value>(_ body: () throws -> Value) throws -> Value {
        let connection = try PostgresConnection(address, patience: patience)
        try connection.execute("SELECT pg_advisory_lock_shared(\(Self.backupLock))")
        let value: Value = try body()
        // This fails if the connection was lost meanwhile, and the lock with it.
        try connection.execute("SELECT pg_advisory_unlock_shared(\(Self.backupLock))")
        return value
    }

    package func isBackingUp() throws -> Bool {
        try transaction("BEGIN", among: readers) { connection in
            try connection.rows("SELECT 1 WHERE pg_try_advisory_xact_lock(\(Self.backupLock))", []).isEmpty
        }
    }

    package func observe(_ changed: @escaping @Sendable (AccountName?) -> Void) {
        DispatchQueue(label: "relay-listener").async { [weak self, address, patience] in
            while self != nil {
                do {
                    let connection = try PostgresConnection(address, patience: patience)
                    try connection.execute("LISTEN " + PostgresConnection.channel)
                    changed(nil)
                    while self != nil { for account in try connection.announcements(within: 1000) { changed(account) } }
                } catch {
                    // Requests report the failure. Long polls still end at their deadlines meanwhile.
                    usleep(500_000)
                }
            }
        }
    }

    private func transaction<Value>(
        _ begin: String, among share: DispatchSemaphore, _ body: (PostgresConnection) throws -> Value
    ) throws -> Value {
        guard share.wait(timeout: .now() + .seconds(Self.waitSeconds)) == .success else {
            throw PostgresError("every connection to PostgreSQL stayed busy for \(Self.waitSeconds) s")
        }
        defer { share.signal() }
        let connection = try self.begin(begin)
        defer { if connection.isReusable { idle.withLock { $0.append(connection) } } }
        do {
            let value = try body(connection)
            // The COMMIT of a transaction that has failed succeeds, and rolls back.
            guard try connection.execute("COMMIT") == "COMMIT" else {
                throw PostgresError("PostgreSQL rolled the transaction back")
            }
            return value
        } catch {
            _ = try? connection.execute("ROLLBACK")
            throw error
        }
    }

    /// Only the start is tried again. A commit whose answer was lost may have happened, and the client finds that out.
    private func begin(_ script: String) throws -> PostgresConnection {
        if let kept = idle.withLock({ $0.popLast() }) {
            if (try? kept.execute(script)) != nil { return kept }
            // Whatever ended this connection has ended the others.
            idle.withLock { $0 = [] }
        }
        let connection = try PostgresConnection(address, patience: patience)
        try connection.execute(script)
        return connection
    }
}
