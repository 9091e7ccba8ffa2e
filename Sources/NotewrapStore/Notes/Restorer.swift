import NotewrapSupport

/// Brings back what was, as a new change. Use it inside a transaction.
package struct Restorer {
    let notebook: Notebook
    let history: History
    let chronicle: Chronicle
    let contents: ContentStore
    let placements: Placements
    let brake: Brake
    let wastebasket: Wastebasket
    let health: SyncHealth

    private var index: NoteIndex { notebook.index }

    /// The history that `restore` would read.
    package static func needs(toRestore path: NotePath?, revision: Int?) -> [History.Need] {
        revision.map { [.revision($0)] } ?? (path == nil ? [] : [.all])
    }

    /// Makes a note, a folder or (with no path) the whole vault as it was. With no revision it undeletes: what was
    /// last at the path, or every deletion that has not been sent and all that the brake counts. Returns how many
    /// notes changed.
    package func restore(_ path: NotePath?, revision: Int?) throws -> Int {
        func isWanted(_ version: NoteVersion) -> Bool {
            path.map { version.path == $0 || version.path.isInside($0) } ?? true
        }
        var wanted =
            try revision.map(history.snapshot)?.filter { isWanted($0.value) }
            ?? deleted(everSent: path != nil, isWanted)
        if revision == nil { try addAccidents(to: &wanted, isWholeVault: path == nil, isWanted) }
        if let path, let revision, wanted.count <= 1, wanted.allSatisfy({ $1.path == path && $1.kind != .folder }) {
            // One note gets its old text where it is now, and in place of whatever has taken over its path.
            var old = try chronicle.note(at: path, revision: revision)
            old.id = try index.note(at: path)?.id ?? old.id
            old.version.path = try index.version(of: old.id)?.path ?? old.version.path
            wanted = [old.id: old.version]
        }
        if let path, wanted.isEmpty {
            let exists = try index.note(at: path) != nil || index.hasChildren(path)
            throw exists && revision == nil
                ? VaultError(.invalidInput, "\(path) is not deleted. Name the revision to go back to.")
                : .notFound(path)
        }

        if path == nil, let revision, wanted.isEmpty, index.noteCount > 0 {
            throw VaultError(
                .invalidInput,
                "Revision \(revision) has no notes, so going back to it would delete them all. Choose a later one.")
        }

        // Going back in time shows a note to nobody new.
        for id in wanted.keys where try index.version(of: id)?.isPrivate == true { wanted[id]?.isPrivate = true }

        var edits: [Edit] = []
        if path == nil, revision != nil {
            // A note that was never sent is in no revision, so deleting it could not be undone.
            for note in try index.all() where try wanted[note.id] == nil && !isUnsentAndNew(note.id) {
                edits.append(try notebook.replacing(note.id, with: nil))
            }
        }
        let changed = try wanted.sorted { $0.value.path < $1.value.path }.filter {
            try !$1.matches(index.version(of: $0))
        }
        let lost = try lost(among: changed.map(\.value.content))
        for (id, old) in changed {
            guard !lost.contains(old.content) else {
                throw VaultError(
                    .noteDamaged, "That version of \(old.path) is damaged or lost. Nothing was changed. Choose another."
                )
            }
            edits.append(try notebook.replacing(id, with: old))
        }
        try notebook.apply(edits)
        return edits.count(where: \.isOfFile)
    }

    /// Gives damaged notes their last good content, or deletes those that never had any. Returns those that it changed,
    /// which are the ones with no unsent change.
    package func writeAnew(_ damaged: [NoteID]) throws -> Set<NoteID> {
        let edits = try damaged.compactMap { id -> Edit? in
            guard try !index.isUnsent(id), let version = try index.version(of: id) else { return nil }
            return Edit(
                id: id, base: version,
                new: try placements.citations.lastGood(NoteRecord(id: id, version: version))?.version)
        }
        try notebook.apply(edits)
        return Set(edits.map(\.id))
    }

    /// Adds what the brake counts, and gives each note the last text that it had here, if that was never sent.
    private func addAccidents(
        to wanted: inout [NoteID: NoteVersion], isWholeVault: Bool, _ isWanted: (NoteVersion) -> Bool
    ) throws {
        let undoable = try brake.undoable().filter { isWanted($0.value) }
        let lost = try lost(among: undoable.values.map(\.content))
        for (id, version) in undoable where !lost.contains(version.content) { wanted[id] = version }
        var byPath = Dictionary(wanted.map { ($1.path, $0) }) { max($0, $1) }
        var recovered: [NoteID] = []
        for (id, item) in try wastebasket.all() where isWanted(item.version) {
            let isFree = try index.version(of: id) == nil && index.note(at: item.version.path) == nil
            guard wanted[id] != nil || (isFree && (!isWholeVault || item.time >= health.lastSync)) else { continue }
            if let older = byPath.updateValue(id, forKey: item.version.path) { wanted[older] = nil }
            wanted[id] = item.version
            recovered.append(id)
        }
        try wastebasket.takeOut(recovered.filter { wanted[$0] != nil })
    }

    /// Those that are neither on this device nor, as far as it knows, on the relay.
    private func lost(among wanted: [Content]) throws -> Set<Content> {
        let lacking = Set(try wanted.filter { try contents.pieces(of: $0) == nil })
        return try lacking.subtracting(placements.inHistory(of: lacking).keys).filter { try !contents.files.has($0) }
    }

    private func isUnsentAndNew(_ id: NoteID) throws -> Bool {
        try index.outbox.get(id).map { $0.base == nil } ?? false
    }

    /// For each free path that passes the test, the last version of the note that was deleted there last.
    private func deleted(everSent: Bool, _ isWanted: (NoteVersion) -> Bool) throws -> [NoteID: NoteVersion] {
        var latest: [NoteID: NoteVersion] = [:]
        var graves: [NotePath: NoteRecord] = [:]
        try history.replay(through: everSent ? .max : 0) { _, manifest, _ in
            for change in manifest.changes {
                if change.version == nil, let last = latest[change.id] {
                    graves[last.path] = NoteRecord(id: change.id, version: last)
                }
                latest[change.id] = change.version ?? latest[change.id]
            }
        }
        graves = graves.filter { latest[$0.value.id] == $0.value.version }
        for edit in try index.unsentEdits() where edit.new == nil {
            if let base = edit.base { graves[base.path] = NoteRecord(id: edit.id, version: base) }
        }
        // A conflict copy was deleted to settle it, and does not come back along with other notes.
        let isAlone = graves.values.count { isWanted($0.version) } == 1
        let found = try graves.values.filter {
            try (isAlone || !everSent || $0.version.conflictOf == nil) && isWanted($0.version)
                && index.version(of: $0.id) == nil && index.note(at: $0.version.path) == nil
        }
        return Dictionary(found.sorted { $0.version.path < $1.version.path }.map { ($0.id, $0.version) }) { $1 }
    }
}
