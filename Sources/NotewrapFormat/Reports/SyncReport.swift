/// What a sync did.
public struct SyncReport: Sendable {
    /// The number of notes whose changes were sent.
    public package(set) var uploaded: Int
    /// The number of notes that other devices had changed.
    public package(set) var downloaded: Int
    /// The number of notes in which two sides' edits were combined.
    public package(set) var merged: Int
    /// The conflict copies that were made.
    public package(set) var conflicts: [NotePath]
    /// The paths at which other devices added, changed or removed a note, each once.
    public package(set) var changedPaths: [NotePath]
    /// Devices and credentials that were added or removed elsewhere. Each is reported once: tell the user.
    public package(set) var memberChanges: [MemberChange]
    /// Things that the user should know, but that stopped nothing.
    public var warnings: [String] { typedWarnings.map(\.text) }
    /// Files that could not be read or written. The rest did sync.
    public package(set) var failures: [String]
    /// The number of notes in the vault that the ignore rules leave out of the mirrored folder.
    public package(set) var ignored: Int
    /// The number of notes in the vault that this device's exclusions keep out of the mirrored folder.
    public package(set) var excluded: Int = 0
    /// The number of files that wait for someone on this device to accept ignore rules that were loosened elsewhere.
    public package(set) var withheld: Int
    /// Files that are not sent or replaced yet, because another program is using them.
    public package(set) var waiting: [NotePath]
    package var typedWarnings: [SyncWarning]
    /// The folder is there, but not all its changes could be taken in.
    package var isFolderUnread: Bool = false
    /// Some note could not be written to the folder.
    package var isFolderBehind: Bool = false
    private var said: Set<String> = []

    /// Makes one up, for a preview or a test.
    public init(
        uploaded: Int = 0, downloaded: Int = 0, merged: Int = 0, conflicts: [NotePath] = [],
        changedPaths: [NotePath] = [], memberChanges: [MemberChange] = [], warnings: [String] = [],
        failures: [String] = [], ignored: Int = 0, withheld: Int = 0, waiting: [NotePath] = []
    ) {
        self.uploaded = uploaded
        self.downloaded = downloaded
        self.merged = merged
        self.conflicts = conflicts
        self.changedPaths = changedPaths
        self.memberChanges = memberChanges
        typedWarnings = warnings.map { SyncWarning(text: $0, concern: nil) }
        self.failures = failures
        self.ignored = ignored
        self.withheld = withheld
        self.waiting = waiting
    }

    package mutating func warn(_ message: String, about concern: Concern? = nil) {
        if said.insert(message).inserted { typedWarnings.append(SyncWarning(text: message, concern: concern)) }
    }

    package mutating func fail(_ message: String) { if said.insert(message).inserted { failures.append(message) } }
}

package struct SyncWarning: Sendable {
    package let text: String
    /// Nil unless it needs a remedy of its own.
    package let concern: Concern?
}

/// The kinds of warning that are treated in a way of their own.
package enum Concern: Sendable {
    case brake, withheld, inUse
    /// Something that is left alone on purpose, and puts no note at risk.
    case leftAlone
    /// Changes that a read-only device keeps, and that its status counts too.
    case keptChanges
    /// Something that was done, and needs nothing more.
    case done
    /// Something that the log has shown, and that no later sync will say again.
    case news
}
