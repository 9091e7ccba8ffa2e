import NotewrapSupport

/// The outbox of a read-only device. What its folder or a repair puts there stays, and merges with what arrives.
package struct KeptChanges {
    private static let notesNamed: Int = 3

    let index: NoteIndex
    let contents: ContentStore
    let sending: Sending
    let transaction: Transaction
    let errand: Errand

    /// What a sync does in place of sending them.
    package func report() throws {
        let paths: [NotePath] = try transaction.write(durable: false) {
            try dropLost()
            try dropUndone()
            return try index.unsentEdits().filter(\.isOfFile).compactMap { ($0.new ?? $0.base)?.path }
        }
        guard !paths.isEmpty else { return }
        let names: String = paths.prefix(Self.notesNamed).map(\.description).joined(separator: ", ")
        let more: String = paths.count > Self.notesNamed ? " and \(paths.count - Self.notesNamed) more" : ""
        errand.report.warn(
            "This device is read-only, so its changes to \(names)\(more) stay here and are not sent.",
            about: .keptChanges)
    }

    /// The only change that an app may make takes a note back to what the vault has.
    func requireUndoing(_ edits: [Edit]) throws {
        for edit in edits {
            let sent: NoteVersion? = try index.sentVersion(of: edit.id)
            guard edit.new?.matches(sent) ?? (sent == nil) else { throw VaultError.readOnly }
        }
    }

    /// A repair may bring over an attachment that this device never fetched. No other will ever supply it for this one.
    private func dropLost() throws {
        for edit in try index.unsentEdits() {
            guard let content = edit.new?.content, content.size > 0, content != edit.base?.content,
                try !contents.isAtHand(content)
            else { continue }
            try index.revert(edit.id)
        }
    }

    /// Forgets the changes that are left with nothing but texts for a history that they will never reach.
    func dropUndone() throws {
        for edit in try index.unsentEdits() where NoteVersion.isSame(edit.base, edit.new) {
            try index.outbox.set(edit.id, nil)
        }
        if try index.isAllSent { sending.owe(abandoned: []) }
    }
}
