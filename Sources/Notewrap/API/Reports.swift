/// What a repair found.
@nonexhaustive public enum RepairOutcome: String, Sendable {
    /// The relay had this device's history.
    case alreadyInStep
    /// The relay was empty or behind, and was sent what it lacked.
    case refilled
    /// The histories had forked, and this device's edits were merged onto the relay's.
    case merged
}

/// What was checked, and found sound.
public struct Verification: Sendable {
    /// The number of entries in the log.
    public let entries: Int
    /// The number of blobs that they name.
    public let blobs: Int
    /// The number of notes.
    public let notes: Int
    /// Entries that a member signed but that are invalid. They change nothing.
    public let ignoredEntries: [Int]
    /// Things that the user should know, but that are no damage.
    public let warnings: [String]

    /// Makes one up, for a preview or a test.
    public init(entries: Int, blobs: Int, notes: Int, ignoredEntries: [Int] = [], warnings: [String] = []) {
        self.entries = entries
        self.blobs = blobs
        self.notes = notes
        self.ignoredEntries = ignoredEntries
        self.warnings = warnings
    }
}
