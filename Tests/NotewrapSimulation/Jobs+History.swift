import Notewrap

/// What `Vault` does in two steps.
extension Jobs {
    package func uploads(to path: NotePath?) throws -> [HistoryEntry] {
        try pull.fetchHistory(.all)
        return try store.transaction.read { try store.chronicle.uploads(to: path, device: nil) }
    }

    package func note(at path: NotePath, revision: Int) throws -> NoteRecord {
        try pull.fetchHistory(.revision(revision))
        return try store.transaction.read { try store.chronicle.note(at: path, revision: revision) }
    }
}

extension Store {
    /// Nil for an attachment that the device would have to fetch.
    func textAtHand(of note: NoteRecord) throws -> String? {
        do {
            return try contents.bytes(of: note.version.content).text
        } catch is Unfetched {
            return nil
        }
    }
}
