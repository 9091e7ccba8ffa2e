import NotewrapSupport

extension RelayTransaction {
    enum Setting: String {
        /// The `Placement` of the blobs that are outside the database.
        case place = "blob place"
        /// A `BlobMove`.
        case move = "blob move"
        case whereabouts
        /// The `KeyPin` of the key that the relay has made for itself.
        case ownKey = "tls key"
    }

    func setting<Value: BinaryCodable>(_ setting: Setting) throws -> Value? {
        try run("SELECT value FROM settings WHERE name = ?1", .text(setting.rawValue)).first?.value(0)
    }

    /// In a write, no other transaction may change it until this one ends.
    func heldSetting<Value: BinaryCodable>(_ setting: Setting) throws -> Value? {
        let clause: String = session.lockClause.isEmpty ? "" : " FOR SHARE"
        return try run("SELECT value FROM settings WHERE name = ?1" + clause, .text(setting.rawValue)).first?.value(0)
    }

    func set(_ setting: Setting, to value: some BinaryCodable) throws {
        try run(
            "INSERT INTO settings VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET value = ?2", .text(setting.rawValue),
            .bytes(value.encoded))
    }

    func removeSetting(_ setting: Setting) throws {
        try run("DELETE FROM settings WHERE name = ?1", .text(setting.rawValue))
    }

    /// Throws if it does not have the `old` value. Nil removes it.
    func change<Value: BinaryCodable>(_ setting: Setting, from old: Value, to new: Value?) throws {
        let changed: [SQLRow] = try run(
            "UPDATE settings SET value = ?3 WHERE name = ?1 AND value = ?2 RETURNING 1", .text(setting.rawValue),
            .bytes(old.encoded), .bytes(new?.encoded ?? []))
        guard !changed.isEmpty else { throw BlobStoreError("Another 'blobs move' is at work. Let it finish.") }
        if new == nil { try removeSetting(setting) }
    }

    /// Stores `candidate` unless the setting has a value already.
    func setting<Value: BinaryCodable>(_ setting: Setting, candidate: Value) throws -> Value {
        try run(
            "INSERT INTO settings VALUES (?1, ?2) ON CONFLICT DO NOTHING", .text(setting.rawValue),
            .bytes(candidate.encoded))
        return try self.setting(setting) ?? candidate
    }
}
