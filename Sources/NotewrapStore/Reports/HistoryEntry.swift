import FoundationEssentials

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

    /// Makes one up, for a preview or a test.
    public init(revision: Int, deviceID: String, deviceName: String, time: Date, changes: [NoteChange]) {
        self.revision = revision
        self.deviceID = deviceID
        self.deviceName = deviceName
        self.time = time
        self.changes = changes
    }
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

    /// Makes one up, for a preview or a test.
    public init(kind: Kind, path: NotePath, previousPath: NotePath? = nil, parents: Int = 0) {
        self.kind = kind
        self.path = path
        self.previousPath = previousPath
        self.parents = parents
    }

    package init?(from old: NoteVersion?, to new: NoteVersion?, parents: Int = 0) {
        guard let version = new ?? old, version.kind != .folder else { return nil }
        (path, self.parents) = (version.path, parents)
        previousPath = old?.path == path ? nil : old?.path
        kind = old == nil ? .added : new == nil ? .deleted : previousPath == nil ? .edited : .renamed
    }
}
