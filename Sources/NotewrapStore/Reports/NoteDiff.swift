import FoundationEssentials

/// How one note differs between two states of the vault.
public struct NoteDiff: Sendable {
    /// What happened to the note, and where it is.
    public let change: NoteChange
    /// A unified diff, as lines without their ends. It is empty if the bytes are the same, as after a rename. It is nil
    /// if the note is not text, or if the notes before it in the list come to 64 MiB.
    public let lines: [Data]?

    /// Makes one up, for a preview or a test.
    public init(change: NoteChange, lines: [Data]?) {
        self.change = change
        self.lines = lines
    }
}
