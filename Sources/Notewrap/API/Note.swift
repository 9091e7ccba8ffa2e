import FoundationEssentials
import NotewrapSupport

/// A note and its bytes.
public struct Note: Sendable {
    public let path: NotePath
    public let content: Data
    /// Pass it to ``Vault/write(_:to:basedOn:)``, so that an edit that arrives meanwhile is merged.
    public let revision: NoteRevision
    public let modified: Date
}

/// A note without its bytes.
public struct NoteInfo: Sendable {
    public let path: NotePath
    public let size: Int
    public let revision: NoteRevision
    public let modified: Date
    public let isExecutable: Bool
    public let isConflictCopy: Bool

    package init(_ note: NoteRecord) {
        (path, size, revision) = (note.version.path, note.version.content.size, NoteRevision(note: note))
        modified = Date(milliseconds: note.version.modified)
        (isExecutable, isConflictCopy) = (note.version.kind == .executable, note.version.conflictOf != nil)
    }
}

/// The state of one note that a writer started from. Its raw value can be stored, and holds the note's path.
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
