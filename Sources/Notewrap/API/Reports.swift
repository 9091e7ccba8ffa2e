import FoundationEssentials

/// What a sync did.
public struct SyncReport: Sendable {
    /// The number of notes whose changes were sent.
    public package(set) var uploaded: Int = 0
    /// The number of notes that other devices had changed.
    public package(set) var downloaded: Int = 0
    /// The number of notes in which two sides' edits were combined.
    public package(set) var merged: Int = 0
    /// The conflict copies that were made.
    public package(set) var conflicts: [NotePath] = []
    /// The paths at which other devices added, changed or removed a note.
    public package(set) var changedPaths: [NotePath] = []
    /// Devices and credentials that were added or removed elsewhere. Each is reported once: tell the user.
    public package(set) var memberChanges: [MemberChange] = []
    /// Things that the user should know, but that stopped nothing.
    public var warnings: [String] { typedWarnings.map(\.text) }
    /// Files that could not be read or written. The rest did sync.
    public package(set) var failures: [String] = []
    /// The number of notes in the vault that the ignore rules leave out of the mirrored folder.
    public package(set) var ignored: Int = 0
    /// The number of files that wait for someone on this device to accept ignore rules that were loosened elsewhere.
    public package(set) var withheld: Int = 0
    /// Files that are not sent or replaced yet, because another program is using them.
    public package(set) var waiting: [NotePath] = []
    package var typedWarnings: [SyncWarning] = []
    package var rules: [Planner.Rule] = []
    package var wroteCheckpoint: Bool = false
    /// The folder is there, but not all its changes could be taken in.
    package var isFolderUnread: Bool = false
    /// Some note could not be written to the folder.
    package var isFolderBehind: Bool = false
    private var said: Set<String> = []

    package init() {}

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

/// The kinds of warning about the mirrored folder.
package enum Concern: Sendable {
    case brake, withheld, inUse
    /// Something that is left alone on purpose, and puts no note at risk.
    case leftAlone
    /// Something that was done, and needs nothing more.
    case done
}

/// A sync that failed, or that left some notes out.
public struct SyncFailure: Sendable {
    /// What went wrong.
    public let error: VaultError
    /// When it did.
    public let time: Date
    /// When syncs began to fail, with no success since.
    public let since: Date
}

/// How things stand on this device. It needs no network.
public struct VaultStatus: Sendable {
    /// The relay's address.
    public let relay: String
    /// The account's name, in lower case.
    public let account: String
    /// Names the latest entry that this device has verified. Two devices that show the same one saw the same history.
    public let fingerprint: String
    /// The latest revision that this device has applied.
    public let revision: Int
    /// Rises by one with each new content key.
    public let epoch: Int
    /// The number of notes, conflict copies included.
    public let notes: Int
    /// The number of notes with changes that have not been sent.
    public let pending: Int
    /// The number of conflict copies.
    public let conflicts: Int
    /// The number of passwords, recovery codes and passkeys.
    public let credentials: Int
    /// Whether this device has seen its own removal.
    public let isRevoked: Bool
    /// Set if a sync has found the relay's data damaged, forked, gone or of a newer format, and none has finished since.
    public let relayFault: VaultError.Code?
    /// When a sync last finished.
    public let lastSync: Date?
    /// Nil if the latest sync did all that it should.
    public let lastFailure: SyncFailure?
}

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
}

/// One upload in a vault's history.
public struct HistoryEntry: Sendable {
    /// Names the state of the whole vault after this upload.
    public let revision: Int
    /// The ID of the device that wrote it.
    public let deviceID: String
    /// That device chose it: escape it before showing it.
    public let deviceName: String
    /// By that device's clock.
    public let time: Date
    /// One for each note that it touched.
    public let changes: [NoteChange]
}

/// What an upload did to one note.
public struct NoteChange: Sendable {
    /// A rename that comes with an edit counts as a rename.
    @nonexhaustive public enum Kind: String, Sendable {
        case added, edited, renamed, deleted
    }

    /// What happened to the note.
    public let kind: Kind
    /// Where the note is afterwards, or was before its deletion.
    public let path: NotePath
    /// Set if the note was renamed, perhaps along with an edit.
    public let previousPath: NotePath?
    /// How many texts that the writer had before it merged or replaced them are kept with this revision.
    public let parents: Int

    package init?(from old: NoteVersion?, to new: NoteVersion?, parents: Int = 0) {
        guard let version = new ?? old, version.kind != .folder else { return nil }
        (path, self.parents) = (version.path, parents)
        previousPath = old?.path == path ? nil : old?.path
        kind = old == nil ? .added : new == nil ? .deleted : previousPath == nil ? .edited : .renamed
    }
}

/// A conflict copy, and the note that kept the name.
public struct Conflict: Sendable {
    /// The note with the text that lost the name.
    public let copy: NotePath
    /// Nil if that note is gone, or a folder took the name.
    public let note: NotePath?

    package init(copy: NotePath, note: NotePath?) {
        self.copy = copy
        self.note = note
    }
}

extension Date {
    package init(milliseconds: Int64) { self.init(timeIntervalSince1970: Double(milliseconds) / 1000) }
}
