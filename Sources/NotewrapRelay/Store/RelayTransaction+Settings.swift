import NotewrapSupport

extension RelayTransaction {
    enum Setting: String {
        /// The `Placement` of the blobs that are outside the database.
        case place = "blob place"
    }

    func setting<Value: BinaryCodable>(_ setting: Setting) throws -> Value? {
        try run("SELECT value FROM settings WHERE name = ?1", .text(setting.rawValue)).first?.value(0)
    }

    /// In a write, no other transaction may change it until this one ends.
    func heldSetting<Value: BinaryCodable>(_ setting: Setting) throws -> Value? {
        let clause: String = session.lockClause.isEmpty ? "" : " FOR SHARE"
        return try run("SELECT value FROM settings WHERE name = ?1" + clause, .text(setting.rawValue)).first?.value(0)
    }

    /// Stores `candidate` unless the setting has a value already.
    func setting<Value: BinaryCodable>(_ setting: Setting, candidate: Value) throws -> Value {
        try run(
            "INSERT INTO settings VALUES (?1, ?2) ON CONFLICT DO NOTHING", .text(setting.rawValue),
            .bytes(candidate.encoded))
        return try self.setting(setting) ?? candidate
    }
}
