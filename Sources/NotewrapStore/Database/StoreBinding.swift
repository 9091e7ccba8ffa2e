import NotewrapCrypto
import NotewrapKeyStore
import NotewrapProtocol
import NotewrapSQLite
import NotewrapSupport

/// The clear part of a device's database: which key opens it, and a sealed check of that key.
package struct StoreBinding: Sendable, Equatable {
    private static let schema: Schema = Schema(
        applicationID: 0x4e57_4456,
        steps: [
            (
                "binding, records, log and blobs",
                """
                CREATE TABLE binding (
                    store BLOB NOT NULL, provider BLOB NOT NULL, namespace BLOB NOT NULL, key_id INTEGER NOT NULL,
                    key_check BLOB NOT NULL);
                CREATE TABLE records (
                    kind INTEGER NOT NULL, page INTEGER NOT NULL, key_id INTEGER NOT NULL, sealed BLOB NOT NULL,
                    UNIQUE (kind, page));
                CREATE TABLE entries (
                    sequence INTEGER PRIMARY KEY, kind INTEGER NOT NULL, epoch INTEGER NOT NULL,
                    header BLOB NOT NULL, body BLOB);
                CREATE INDEX rare_entries ON entries (kind, sequence) WHERE kind != 2;
                CREATE TABLE named_blobs (
                    hash BLOB NOT NULL, sequence INTEGER NOT NULL, PRIMARY KEY (hash, sequence)) WITHOUT ROWID;
                CREATE INDEX blobs_by_entry ON named_blobs (sequence);
                CREATE TABLE blobs (id INTEGER PRIMARY KEY, hash BLOB NOT NULL UNIQUE, data BLOB NOT NULL);
                CREATE TABLE drafts (id INTEGER PRIMARY KEY, hash BLOB NOT NULL UNIQUE, size INTEGER NOT NULL);
                """
            ),
            // It makes an older release say that the state is newer, and not that it is damaged.
            ("the records of format 2", ""),
            (
                "the blobs of attachments",
                """
                CREATE TABLE attachment_blobs (id INTEGER PRIMARY KEY, hash BLOB NOT NULL UNIQUE, size INTEGER NOT NULL);
                CREATE TRIGGER blob_deleted AFTER DELETE ON blobs
                    BEGIN DELETE FROM attachment_blobs WHERE hash = old.hash; END;
                """
            ),
        ])

    package let store: RandomID
    package let provider: String
    package let namespace: String
    package let keyID: Int
    private var keyCheck: Bytes

    /// Sets the connection up, and says whether its tables must be created or upgraded.
    package static func needsPreparing(_ database: Database) throws -> Bool {
        try database.execute("PRAGMA wal_autocheckpoint = 2048; PRAGMA journal_size_limit = 4194304")
        database.refusesToOverfill = true
        return try !schema.isCurrent(database)
    }

    package static func requireKnownVersion(of database: Database) throws { _ = try schema.isCurrent(database) }

    package static func prepare(_ database: Database) throws { try schema.migrate(database) }

    package init(provider: String, namespace: String, key: StorageKey, random: any RandomSource) throws {
        try self.init(
            store: random.value(), place: KeyPlace(provider: provider, namespace: namespace), key: key,
            secrets: StoreSecrets(random: random), random: random)
    }

    package init(store: RandomID, place: KeyPlace, key: StorageKey, secrets: StoreSecrets, random: any RandomSource)
        throws
    {
        guard key.id <= ByteReader.largestNumber else {
            throw VaultError(.invalidInput, "The storage key's ID is too large.")
        }
        (self.store, provider, namespace, keyID, keyCheck) = (store, place.provider, place.namespace, key.id, [])
        var plaintext = secrets.encoded
        defer { plaintext.wipe() }
        keyCheck = try Cobblestone.seal(plaintext, key: Self.checkKey(key), context: context, random: random)
    }

    /// Nil if the database has never held a vault. One that has held one is never taken as unencrypted, or as new.
    package static func read(from database: Database) throws -> StoreBinding? {
        try database.read {
            let bindings = try database.all("SELECT * FROM binding LIMIT 2", map: StoreBinding.init)
            guard let binding = bindings.first else {
                let contents = "SELECT 1 FROM records UNION ALL SELECT 1 FROM entries UNION ALL SELECT 1 FROM blobs"
                guard try database.first(contents, map: { _ in true }) == nil else {
                    throw VaultError.downgraded("it has contents, but no longer says which key opens them")
                }
                return nil
            }
            guard bindings.count == 1 else { throw VaultError.stateDamaged("it names several storage keys") }
            guard binding.keyID > 0, !binding.keyCheck.isEmpty, !["", "none"].contains(binding.provider) else {
                throw VaultError.downgraded("it claims to be unencrypted")
            }
            return binding
        }
    }

    package var place: KeyPlace { KeyPlace(provider: provider, namespace: namespace) }

    package func namesSameKey(as other: StoreBinding) -> Bool {
        (store, place, keyID) == (other.store, other.place, other.keyID)
    }

    private init(row: Row) throws {
        (store, provider, namespace) = (try row.value(0), row.bytes(1).text, row.bytes(2).text)
        (keyID, keyCheck) = (row.int(3), row.bytes(4))
    }

    package func write(to database: Database) throws {
        try database.run(
            "INSERT INTO binding VALUES (?, ?, ?, ?, ?)", store.bytes, Bytes(provider.utf8), Bytes(namespace.utf8),
            keyID, keyCheck)
    }

    package func secrets(opening key: StorageKey) throws -> StoreSecrets {
        guard var plaintext = try? Cobblestone.open(keyCheck, key: Self.checkKey(key), context: context) else {
            throw VaultError(
                .keyUnavailable,
                "Storage key \(keyID) from the \(provider.printable) key store does not open this device's database.")
        }
        defer { plaintext.wipe() }
        return try StoreSecrets(decoding: plaintext)
    }

    private static func checkKey(_ key: StorageKey) throws -> SecretKey<StoreBinding> {
        try key.key.derive("key-check")
    }

    private var context: Bytes {
        labelled("key-check", [store.bytes, Bytes(provider.utf8), Bytes(namespace.utf8), keyID.encoded])
    }
}

extension VaultError {
    package static func downgraded(_ reason: String) -> VaultError {
        VaultError(.stateDamaged, "This device's database is refused as a downgrade: \(reason). It was left untouched.")
    }
}
