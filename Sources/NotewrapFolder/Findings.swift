import NotewrapStore

/// What one operation has found out about the folder, and does not store.
final class Findings {
    /// Set when writing out has turned up something for the next scan, such as an edit in a displaced file.
    var needsScan: Bool = false
    /// The ignore file has been written, so nothing more is until the folder has been scanned again.
    var hasTouchedRules: Bool = false
    /// Files that stay back until loosened rules are accepted.
    var withheld: Set<NotePath> = []
    /// Files that another program is using.
    var waiting: Set<NotePath> = []
    var absentMounts: Set<NotePath> = []
    /// The mount points whose files may be old copies, as a folder's from a backup are.
    var doubtfulMounts: Set<NotePath> = []
    /// For the current scan, the conflict copies of each note.
    var copies: [NoteID: [NoteRecord]]?
    /// Unsent changes that this sync leaves for a later one.
    var postponed: Set<NoteID> = []

    func beginScan() {
        hasTouchedRules = false
        waiting = []
        doubtfulMounts = []
        copies = nil
    }
}
