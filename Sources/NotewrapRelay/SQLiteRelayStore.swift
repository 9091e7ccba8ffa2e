import NotewrapSQLite
import NotewrapSupport
import NotewrapSystem

/// A relay's state in one SQLite file.
package final class SQLiteRelayStore: RelayStore {
    private static let schema: Schema = Schema(
        applicationID: 0x4e57_524c,
        steps: [
            (
                "accounts, logs and blobs",
                """
                CREATE TABLE settings (name TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;
                CREATE TABLE invites (hash BLOB PRIMARY KEY, expires INTEGER NOT NULL) WITHOUT ROWID;
                CREATE TABLE used_challenges (
                    expires INTEGER NOT NULL, nonce BLOB NOT NULL, PRIMARY KEY (expires, nonce)) WITHOUT ROWID;
                CREATE TABLE accounts (
                    id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, created INTEGER NOT NULL, chain BLOB NOT NULL,
                    hold_earned_by INTEGER NOT NULL DEFAULT 0, hold_until INTEGER NOT NULL DEFAULT 0);
                CREATE TABLE members (
                    account INTEGER NOT NULL, key BLOB NOT NULL, since INTEGER NOT NULL, until INTEGER,
                    PRIMARY KEY (account, key)) WITHOUT ROWID;
                CREATE TABLE slots (
                    account INTEGER NOT NULL, place INTEGER NOT NULL, record BLOB NOT NULL,
                    PRIMARY KEY (account, place)) WITHOUT ROWID;
                CREATE TABLE entries (
                    account INTEGER NOT NULL, sequence INTEGER NOT NULL, header BLOB NOT NULL, body BLOB,
                    UNIQUE (account, sequence));
                CREATE TABLE blobs (
                    account INTEGER NOT NULL, hash BLOB NOT NULL, size INTEGER NOT NULL, uploaded INTEGER NOT NULL,
                    named_by INTEGER, data_id INTEGER NOT NULL, PRIMARY KEY (account, hash)) WITHOUT ROWID;
                CREATE TABLE blob_data (id INTEGER PRIMARY KEY, data BLOB NOT NULL);
                """
            )
        ])

    private final class Connection: @unchecked Sendable {
        let lock: Lock = Lock()
        let database: Database

        init(_ database: Database) throws {
            self.database = database
            try SQLiteRelayStore.schema.migrate(database)
            try database.execute("PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 0")
        }
    }

    private let writer: Connection
    /// Reads have their own connection, so that they do not wait for a flush.
    private let reader: Connection

    /// Opens `relay.db` in the directory, and creates both if need be.
    package init(directory: String) throws {
        try Directory.create(path: directory).ensurePrivateFile("relay.db")
        writer = try Connection(Database(path: directory + "/relay.db", create: false))
        reader = try Connection(Database(path: directory + "/relay.db", create: false))
    }

    /// A store on one connection.
    package init(database: Database) throws {
        writer = try Connection(database)
        reader = writer
    }

    package func read<Value>(_ body: (any RelayTransaction) throws -> Value) throws -> Value {
        try use(reader) { database in try database.read { try body(SQLiteTransaction(database: database)) } }
    }

    package func write<Value>(durable: Bool, _ body: (any RelayTransaction) throws -> Value) throws -> Value {
        try use(writer) { database in
            try database.write(durable: durable) { try body(SQLiteTransaction(database: database)) }
        }
    }

    private func use<Value>(_ connection: Connection, _ body: (Database) throws -> Value) throws -> Value {
        try connection.lock.withLock { try body(connection.database) }
    }
}
