import NotewrapCrypto
import NotewrapSupport

/// Helps an app to settle a conflict with a text of its user's own. Use it inside a transaction.
package struct Settler {
    private static let entriesAtOnce: Int = 256

    let scribe: Scribe
    let history: History

    private var notebook: Notebook { scribe.notebook }
    private var index: NoteIndex { notebook.index }

    /// The text that both sides started from. Nil if there was none, or this device does not know or have it.
    package func base(ofCopy id: NoteID) throws -> Content? {
        var hash = Ancestry.conflictBase(in: try index.outbox.get(id)?.ancestry.drafts ?? [])
        var end = try index.sentVersion(of: id) == nil ? 0 : history.coverage.applied
        // A conflict is seldom old, so the search goes backwards.
        while hash == nil, end > 0 {
            let start = max(end - Self.entriesAtOnce, 0)
            try history.replay(after: start, through: end) { _, manifest, _ in
                for change in manifest.changes where change.id == id {
                    hash = hash ?? Ancestry.conflictBase(in: change.drafts)
                }
            }
            end = start
        }
        return try hash.flatMap(scribe.contents.content(withHash:))
    }

    /// Gives the note this text, merged with whatever either side has gained since it was read, and removes the copy.
    /// A copy stays if what it has gained cannot be merged. With no note, the copy becomes an ordinary one.
    package func settle(copy seen: Base, note: Base?, with content: Content) throws -> Scribe.Receipt {
        for base in [seen, note].compactMap(\.self) { try scribe.requireOwn(base) }
        guard let note else { return try adopt(seen, with: content) }
        let copy = try index.record(of: seen.note.id)
        let whole = try copy.map { try adding(changesOf: $0, since: seen, to: content) } ?? content
        if let copy, whole != nil { try notebook.apply([notebook.replacing(copy.id, with: nil)]) }
        try prepare(note.note.id, for: whole ?? content, isPrivate: (copy ?? seen.note).version.isPrivate)
        let written = try scribe.write(whole ?? content, from: note)

        var base = written.base
        base.note.version.content = content
        base.merged = written.holder.version.content == content ? nil : written.holder.version.content
        let isOpen = whole == nil || written.outcome == .conflict
        return Scribe.Receipt(
            holder: written.holder, base: base, outcome: isOpen ? .conflict : base.merged == nil ? .saved : .merged)
    }

    /// Saves to history a text of the note's that has not been sent, and keeps a private copy's words private.
    private func prepare(_ id: NoteID, for content: Content, isPrivate: Bool) throws {
        guard let note = try index.record(of: id) else { return }
        var version = note.version
        version.isPrivate = version.isPrivate || isPrivate
        let ancestry = try notebook.replacing(note.id, with: version.with(content)).ancestry
        guard version != note.version || !ancestry.parents.isEmpty else { return }
        try notebook.apply([Edit(id: note.id, base: note.version, new: version, ancestry: ancestry)])
    }

    private func adopt(_ copy: Base, with content: Content) throws -> Scribe.Receipt {
        let written = try scribe.write(content, from: copy)
        guard written.outcome != .conflict else { return written }
        var note = written.holder
        note.version.conflictOf = nil
        try notebook.apply([notebook.replacing(note.id, with: note.version)])
        var base = written.base
        base.note.version.conflictOf = nil
        return Scribe.Receipt(holder: note, base: base, outcome: written.outcome)
    }

    /// Nil if they cannot be merged.
    private func adding(changesOf copy: NoteRecord, since seen: Base, to content: Content) throws -> Content? {
        guard copy.version.content != seen.note.version.content else { return content }
        let merger = ContentMerger(scribe.contents) { _ in }
        let edit = Edit(id: copy.id, base: seen.note.version, new: copy.version)
        let merged = try merger.merge(edit, remote: copy.version, local: content)
        try merger.finish()
        return merged
    }
}
