import FoundationEssentials
import NotewrapSupport

/// A note and its bytes.
public struct Note: Sendable {
    /// Where it is.
    public let path: NotePath
    /// Its bytes, in whatever encoding they were written.
    public let content: Data
    /// Pass it to ``Vault/write(_:to:basedOn:)``, so that an edit that arrives meanwhile is merged.
    public let revision: NoteRevision
    /// By its writer's clock. It decides nothing.
    public let modified: Date
}

/// A note without its bytes.
public struct NoteInfo: Sendable {
    /// Where it is.
    public let path: NotePath
    /// In bytes.
    public let size: Int
    /// The base for a write or a deletion. It changes whenever the note does.
    public let revision: NoteRevision
    /// By its writer's clock. It decides nothing.
    public let modified: Date
    /// Whether its file in a mirrored folder may be run.
    public let isExecutable: Bool
    /// Whether it holds an edit that could not be merged, and has not been settled.
    public let isConflictCopy: Bool

    package init(_ note: NoteRecord) {
        (path, size, revision) = (note.version.path, note.version.content.size, NoteRevision(note: note))
        modified = Date(milliseconds: note.version.modified)
        (isExecutable, isConflictCopy) = (note.version.kind == .executable, note.version.conflictOf != nil)
    }
}

/// The state of one note that a writer started from. Its raw value can be stored, and holds the note's path.
///
/// A revision of the whole vault, as in ``HistoryEntry/revision``, is a plain number instead.
public struct NoteRevision: Hashable, Sendable, RawRepresentable {
    /// For a write that expects no note at its path. If there is one after all, both are kept.
    public static let absent: NoteRevision = NoteRevision(note: nil)

    package let note: NoteRecord?

    package init(note: NoteRecord?) { self.note = note }

    public init?(rawValue: String) {
        guard rawValue.hasPrefix("1."), let bytes = Bytes(base64URL: String(rawValue.dropFirst(2))) else { return nil }
        note = try? NoteRecord(decoding: bytes)
        guard note != nil || bytes.isEmpty else { return nil }
    }

    public var rawValue: String { "1." + (note?.encoded ?? []).base64URL }
}
