import FoundationEssentials

/// What went into a backup.
public struct BackupReport: Sendable {
    /// The number of notes in it.
    public let notes: Int
    /// The number of notes with changes that the relay does not have yet. The backup has them.
    public let unsent: Int
    /// The file's size in bytes.
    public let size: Int
    /// Things that the user should know, but that cost the backup nothing.
    public let warnings: [String]
    /// What the backup lacks, such as files in the folder that could not be read. It has the rest.
    public let failures: [String]

    /// Makes one up, for a preview or a test.
    public init(notes: Int, unsent: Int = 0, size: Int, warnings: [String] = [], failures: [String] = []) {
        self.notes = notes
        self.unsent = unsent
        self.size = size
        self.warnings = warnings
        self.failures = failures
    }
}

/// What came out of a backup.
public struct ExtractionReport: Sendable {
    /// A note that the directory could not take.
    public struct Unwritten: Sendable {
        /// Where in the directory it belongs.
        public let path: NotePath
        /// The cause, in words that are safe to print.
        public let reason: String

        /// Makes one up, for a preview or a test.
        public init(path: NotePath, reason: String) {
            self.path = path
            self.reason = reason
        }
    }

    /// The latest entry of the vault's log that the backup has.
    public let revision: Int
    /// Whether any part of the backup is damaged or missing, even if that cost no note.
    public internal(set) var isDamaged: Bool
    /// When a device made the backup, by its own clock. Nil for a relay's backup, or if that is lost.
    public internal(set) var time: Date?
    /// The number of notes that were written.
    public internal(set) var notes: Int
    /// Notes whose content is damaged. No part of them was written.
    public internal(set) var lost: [NotePath]
    /// Notes that were written, but that a lost part of the backup may have changed or deleted.
    public internal(set) var possiblyOutdated: [NotePath]
    /// Notes whose names were taken, or that failed to be written.
    public internal(set) var unwritten: [Unwritten]
    /// Entries that a member signed but that are invalid. They change nothing, here as on every device.
    public internal(set) var ignoredEntries: [Int]
    /// What else the user should know, such as that notes may be missing which cannot be named.
    public internal(set) var warnings: [String]

    /// Makes one up, for a preview or a test.
    public init(
        revision: Int, isDamaged: Bool = false, time: Date? = nil, notes: Int = 0, lost: [NotePath] = [],
        possiblyOutdated: [NotePath] = [], unwritten: [Unwritten] = [], ignoredEntries: [Int] = [],
        warnings: [String] = []
    ) {
        self.revision = revision
        self.isDamaged = isDamaged
        self.time = time
        self.notes = notes
        self.lost = lost
        self.possiblyOutdated = possiblyOutdated
        self.unwritten = unwritten
        self.ignoredEntries = ignoredEntries
        self.warnings = warnings
    }

    /// Whether the backup is sound and every note was written.
    public var isComplete: Bool { !isDamaged && unwritten.isEmpty }
}
