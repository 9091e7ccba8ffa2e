import NotewrapProtocol
import NotewrapSQLite
import NotewrapSupport
import NotewrapSystem

/// A relay's state in one SQLite file.
package final class SQLiteRelayStore: RelayStore, @unchecked Sendable {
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
                    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, created INTEGER NOT NULL,
                    chain BLOB NOT NULL, hold_earned_by INTEGER NOT NULL DEFAULT 0,
                    hold_until INTEGER NOT NULL DEFAULT 0, used INTEGER NOT NULL DEFAULT 0, quota INTEGER);
                CREATE TABLE deleted_accounts (id INTEGER PRIMARY KEY);
                CREATE TABLE rates (bucket BLOB PRIMARY KEY, due INTEGER NOT NULL) WITHOUT ROWID;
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
                CREATE INDEX unnamed_blobs ON blobs (uploaded) WHERE named_by IS NULL;
                CREATE TABLE blob_data (id INTEGER PRIMARY KEY, data BLOB NOT NULL);
                """
            ),
            (
                "overdrafts",
                """
                ALTER TABLE accounts ADD COLUMN overdraft INTEGER NOT NULL DEFAULT 0;
                ALTER TABLE accounts ADD COLUMN keyring_overdraft INTEGER NOT NULL DEFAULT 0;
                """
            ),
            (
                "blobs outside the database",
                """
                ALTER TABLE blobs ADD COLUMN object BLOB;
                CREATE UNIQUE INDEX blob_objects ON blobs (object) WHERE object IS NOT NULL;
                CREATE INDEX large_blobs_in_rows ON blobs (data_id) WHERE object IS NULL AND size > 65536;
                CREATE TABLE doomed_objects (object BLOB PRIMARY KEY, tries INTEGER NOT NULL) WITHOUT ROWID;
                """
            ),
            ("invites with several uses", "ALTER TABLE invites ADD COLUMN uses INTEGER NOT NULL DEFAULT 1"),
            (
                "mailboxes for pairing",
                """
                CREATE TABLE mailboxes (
                    id BLOB PRIMARY KEY, account BLOB NOT NULL, opener BLOB NOT NULL, state INTEGER NOT NULL,
                    answer BLOB, expires INTEGER NOT NULL, UNIQUE (account, opener));
                """
            ),
        ])

    private final class Connection: @unchecked Sendable {
        let lock: Lock = Lock()
        let database: Database

        init(_ database: Database) throws {
            self.database = database
            try SQLiteRelayStore.schema.migrate(database)
            try database.execute("PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 0")
            // Each checkpoint stops all writers until a disk that is busy with blobs has flushed.
            try database.execute("PRAGMA wal_autocheckpoint = 4000")
        }
    }

    package let keepsUnflushedWritesInACrash: Bool = true
    private let writer: GroupCommitter
    private let writing: RelayTransaction
    /// Reads have their own connection, so that they do not wait for a flush.
    private let reader: Connection
    private let witness: FileWitness
    private let trimmer: LogTrimmer?
    private let backups: BackupLock?

    /// Opens `relay.db` in the directory, and creates both if need be.
    package convenience init(directory: String) throws {
        try Directory.create(path: directory).ensurePrivateFile("relay.db")
        let path = directory + "/relay.db"
        try self.init(
            writer: Connection(Database(path: path, create: false)),
            reader: Connection(Database(path: path, create: false)), path: path,
            backups: BackupLock(directory: directory))
    }

    /// A store on one connection.
    package convenience init(database: Database) throws {
        let connection = try Connection(database)
        self.init(writer: connection, reader: connection, path: nil, backups: nil)
    }

    private init(writer: Connection, reader: Connection, path: String?, backups: BackupLock?) {
        self.backups = backups
        self.writer = GroupCommitter(database: writer.database, lock: writer.lock)
        writing = RelayTransaction(SQLiteSession(database: writer.database))
        (self.reader, witness) = (reader, FileWitness(paths: path.map { [$0, $0 + "-wal"] } ?? []))
        trimmer = path.map { LogTrimmer(database: writer.database, lock: writer.lock, logPath: $0 + "-wal") }
    }

    package func read<Value>(_ body: (RelayTransaction) throws -> Value) throws -> Value {
        try witness.check()
        return try reader.lock.withLock {
            try reader.database.read { try body(RelayTransaction(SQLiteSession(database: reader.database))) }
        }
    }

    package func write<Value>(durable: Bool, _ body: (RelayTransaction) throws -> Value) throws -> Value {
        var result: Result<Value, any Error> = .failure(FormatError("a write did not run"))
        try witness.check()
        try writer.write(durable: durable) { result = .success(try body(writing)) }
        try witness.check()
        trimmer?.noteWrite()
        return try result.get()
    }

    package func whileBackingUp<Value>(_ body: () throws -> Value) throws -> Value {
        guard let backups else { return try body() }
        return try backups.holding(body)
    }

    package func isBackingUp() throws -> Bool { try backups?.isHeld() ?? false }

    package func tidy() { trimmer?.trimNow() }

    package func observe(_ changed: @escaping @Sendable (AccountName?) -> Void) {}
}
