/// What became of the bytes that were written.
@nonexhaustive public enum WriteOutcome: String, Sendable {
    /// The note holds exactly those bytes.
    case saved
    /// The note holds them merged with changes that the writer has not seen.
    case merged
    /// They could not be merged, and are in a conflict copy.
    case conflict
}

/// Carries out an app's writes from the bases that it holds, wherever their notes have gone. Use it inside a transaction.
package struct Scribe {
    package struct Receipt: Sendable {
        /// The note that holds the text.
        package let holder: NoteRecord
        /// For a later text that is made from the very bytes that were written.
        package let base: Base
        package var outcome: WriteOutcome
    }

    package let notebook: Notebook
    let contents: ContentStore
    package let origin: Origin

    private var index: NoteIndex { notebook.index }

    /// - Parameter given: Nil if the writer expects no note there. So does one whose base is another path's note.
    package func write(_ content: Content, to path: NotePath, from given: Base?) throws -> Receipt {
        try vet(path, from: given)
        guard var base = given, base.note.version.kind != .folder, try names(path, base) else {
            return try receipt(for: content, in: notebook.write(content, to: path, base: nil), writtenAs: path)
        }
        // Whoever names a copy that was settled wants it back. Whoever only got there by a conflict wants the note.
        if base.writtenAs == path { base = try returning(base) }
        if try index.record(of: base.note.id) == nil { base.note.version.rename(to: path) }
        return try write(content, from: base, writtenAs: path)
    }

    /// Refuses a write that could never be made.
    package func vet(_ path: NotePath, from base: Base?) throws {
        try notebook.requireValid(path)
        if let base { try requireOwn(base) }
    }

    /// Replaces whatever is at the path.
    package func replace(_ path: NotePath, with content: Content) throws -> Receipt {
        try write(content, to: path, from: index.note(at: path).map { Base($0, origin: origin) })
    }

    /// Writes to the note that the base belongs to, and brings it back if it was deleted.
    package func write(_ content: Content, from given: Base, writtenAs path: NotePath? = nil) throws -> Receipt {
        let base = try following(given)
        var start = base.note
        if let current = try index.record(of: start.id) {
            try requireMergeable(content, with: current.version.content, from: base)
            // The writer changes nothing but the text.
            start = NoteRecord(id: current.id, version: current.version.with(start.version.content))
        }
        let holder = try notebook.write(content, to: start.version.path, base: start)
        var receipt = try receipt(for: content, in: holder, writtenAs: path)
        if receipt.holder.id != start.id, receipt.holder.version.conflictOf != nil { receipt.outcome = .conflict }
        return receipt
    }

    /// The note as the writer saw it, and at this path if it has moved there.
    package func note(seenAs given: Base, at path: NotePath) throws -> NoteRecord {
        try requireOwn(given)
        var note = given.note
        guard try names(path, given) else {
            throw VaultError(.invalidInput, "That is a revision of \(note.version.path), and not of \(path).")
        }
        if try index.record(of: note.id)?.version.path == path { note.version.rename(to: path) }
        return note
    }

    /// If a sync has put the writer's text into a conflict copy, the base moves there with it.
    package func following(_ base: Base) throws -> Base {
        let texts = [base.note.version.content] + (base.merged.map { [$0] } ?? [])
        guard index.conflictCount > 0, let current = try index.record(of: base.note.id),
            !texts.contains(current.version.content),
            let found = try notebook.conflicts().last(where: {
                $0.note?.id == current.id && texts.contains($0.copy.version.content)
            })
        else { return base }
        return moving(base, to: found.copy)
    }

    /// If the base is of a conflict copy that has been settled, it moves to the note.
    package func returning(_ base: Base) throws -> Base {
        guard let original = base.note.version.conflictOf, try index.record(of: base.note.id) == nil,
            let note = try index.record(of: original), note.version.kind != .folder
        else { return base }
        return moving(base, to: note)
    }

    func requireOwn(_ base: Base) throws {
        guard base.origin?.isSameVault(as: origin) ?? true else { throw Self.stale("is from another vault") }
    }

    private func names(_ path: NotePath, _ base: Base) throws -> Bool {
        try base.note.version.path == path || base.writtenAs == path
            || index.record(of: base.note.id)?.version.path == path
    }

    private func moving(_ base: Base, to note: NoteRecord) -> Base {
        var moved = base
        moved.note = NoteRecord(id: note.id, version: note.version.with(base.note.version.content))
        return moved
    }

    private func requireMergeable(_ content: Content, with current: Content, from base: Base) throws {
        let old = base.note.version.content
        guard current != old, content != old, content != current, base.origin?.isSameEra(as: origin) == false,
            try contents.pieces(of: old) == nil
        else { return }
        throw Self.stale("is of a text that this device does not have, as after a prune or a repair")
    }

    private func receipt(for content: Content, in note: NoteRecord, writtenAs path: NotePath?) throws -> Receipt {
        var base = Base(note, origin: origin)
        base.note.version.content = content
        // If there was a copy with these very bytes already, no other has been made.
        base = try following(base)
        let holder = try index.record(of: base.note.id) ?? note
        let isElsewhere = path.map { $0 != holder.version.path } ?? false
        if isElsewhere { base.writtenAs = path }
        if holder.version.content != content { base.merged = holder.version.content }
        let isAside = isElsewhere && holder.version.conflictOf != nil
        return Receipt(holder: holder, base: base, outcome: isAside ? .conflict : base.merged == nil ? .saved : .merged)
    }

    private static func stale(_ reason: String) -> VaultError {
        VaultError(
            .reloadNeeded,
            "That base \(reason). Nothing was changed. Keep your text, read the note again, and write on its new base.")
    }
}
