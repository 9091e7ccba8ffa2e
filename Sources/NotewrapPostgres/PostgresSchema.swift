import NotewrapRelay
import NotewrapSupport

/// The named steps that build the database. Released steps never change; new ones are added at the end.
enum PostgresSchema {
    private static let steps: [(name: String, script: String)] = [
        (
            "accounts, logs and blobs",
            """
            CREATE TABLE settings (name text PRIMARY KEY, value bytea NOT NULL);
            CREATE TABLE invites (hash bytea PRIMARY KEY, expires bigint NOT NULL);
            CREATE TABLE used_challenges (expires bigint, nonce bytea, PRIMARY KEY (expires, nonce));
            CREATE TABLE accounts (
                id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name text COLLATE "C" NOT NULL UNIQUE,
                created bigint NOT NULL, chain bytea NOT NULL, hold_earned_by bigint NOT NULL DEFAULT 0,
                hold_until bigint NOT NULL DEFAULT 0, used bigint NOT NULL DEFAULT 0, quota bigint);
            CREATE TABLE deleted_accounts (id bigint PRIMARY KEY);
            CREATE TABLE rates (bucket bytea PRIMARY KEY, due bigint NOT NULL);
            CREATE TABLE members (
                account bigint, key bytea, since bigint NOT NULL, until bigint, PRIMARY KEY (account, key));
            CREATE TABLE slots (account bigint, place bigint, record bytea NOT NULL, PRIMARY KEY (account, place));
            CREATE TABLE entries (
                account bigint, sequence bigint, header bytea NOT NULL, body bytea, PRIMARY KEY (account, sequence));
            CREATE TABLE blobs (
                account bigint, hash bytea, size bigint NOT NULL, uploaded bigint NOT NULL, named_by bigint,
                data_id bigint NOT NULL, PRIMARY KEY (account, hash));
            CREATE INDEX unnamed_blobs ON blobs (uploaded) WHERE named_by IS NULL;
            CREATE TABLE blob_data (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, data bytea NOT NULL);
            -- Ciphertext does not compress.
            ALTER TABLE entries ALTER body SET STORAGE EXTERNAL;
            ALTER TABLE blob_data ALTER data SET STORAGE EXTERNAL;
            """
        ),
        (
            "overdrafts",
            """
            ALTER TABLE accounts ADD COLUMN overdraft bigint NOT NULL DEFAULT 0,
                ADD COLUMN keyring_overdraft bigint NOT NULL DEFAULT 0;
            """
        ),
        (
            "blobs outside the database",
            """
            ALTER TABLE blobs ADD COLUMN object bytea;
            CREATE UNIQUE INDEX blob_objects ON blobs (object) WHERE object IS NOT NULL;
            CREATE INDEX large_blobs_in_rows ON blobs (data_id) WHERE object IS NULL AND size > 65536;
            CREATE TABLE doomed_objects (object bytea PRIMARY KEY, tries bigint NOT NULL);
            """
        ),
        ("invites with several uses", "ALTER TABLE invites ADD COLUMN uses bigint NOT NULL DEFAULT 1"),
        (
            "mailboxes for pairing",
            """
            CREATE TABLE mailboxes (
                id bytea PRIMARY KEY, account bytea NOT NULL, opener bytea NOT NULL, state bigint NOT NULL,
                answer bytea, expires bigint NOT NULL, UNIQUE (account, opener));
            """
        ),
    ]

    /// Applies the missing steps, within the caller's transaction.
    static func migrate(_ connection: PostgresConnection) throws {
        // Replicas that start together take turns. The number spells NWRL.
        try connection.execute(
            """
            SELECT pg_advisory_xact_lock(1314345548);
            CREATE TABLE IF NOT EXISTS notewrap_migrations (name text PRIMARY KEY)
            """)
        let applied = try connection.rows("SELECT name FROM notewrap_migrations", []).map { try $0.bytes(0).text }
        guard Set(applied).isSubset(of: steps.map(\.name)) else { throw SchemaMismatch.newer }
        for step in steps where !applied.contains(step.name) {
            try connection.execute(step.script)
            _ = try connection.rows("INSERT INTO notewrap_migrations VALUES (?1)", [.text(step.name)])
        }
    }
}
