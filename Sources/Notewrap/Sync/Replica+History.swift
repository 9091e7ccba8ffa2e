import FoundationEssentials
import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// The past, replayed from the log. A revision is the number of an entry, and names the whole vault after it.
extension Replica {
    /// Visits the valid changes that have been applied, oldest first. A gap comes as one change at its end, under its
    /// checkpoint's header, that lists every note.
    package func replay(after start: Int = 0, through last: Int, _ visit: (Header, Manifest, Int64) throws -> Void)
        throws
    {
        let (rejected, end) = (Set(state.rejected), min(last, state.applied))
        func changes(after start: Int, through end: Int) throws {
            try log.forEach(after: start, through: end) { item in
                guard item.entry.header.kind == .change, !rejected.contains(item.sequence) else { return }
                try cancellation.check()
                let statement = try statement(of: item)
                try visit(item.entry.header, statement.manifest, statement.time)
            }
        }
        var done = start
        for gap in state.gaps where gap.end > start {
            try changes(after: done, through: min(gap.start, end))
            guard gap.end <= end else { return }
            guard let item = try log.item(gap.checkpoint) else { throw VaultError.stateDamaged("its log has a gap") }
            var header = item.entry.header
            (header.sequence, done) = (gap.end, gap.end)
            let statement = try statement(of: item)
            let deletions = gap.removed.map { Change(id: $0, version: nil, pieces: []) }
            var manifest = statement.manifest
            manifest.changes += deletions
            try visit(header, manifest, statement.time)
        }
        try changes(after: done, through: end)
    }

    /// Downloads the history from before the checkpoint that this device started from. If the relay cannot give it now,
    /// that is a warning, unless it `isNeeded`.
    package func fetchHistory(isNeeded: Bool = false) throws {
        guard !hasWholeHistory else { return }
        do {
            try pull(replayingAll: true)
        } catch let error where !isNeeded {
            guard let failure = VaultError.explaining(error) as? VaultError, failure.code != .stateDamaged else {
                throw error
            }
            try discardChanges()
            report.warn(
                "Only the history since revision \(state.gaps.last?.end ?? 0) is on this device. \(failure.message)")
        }
    }

    package func snapshot(at revision: Int) throws -> [NoteID: NoteVersion] {
        guard (0...state.applied).contains(revision) else {
            throw VaultError(
                .notFound, "There is no revision \(revision) on this device. The latest is \(state.applied).")
        }
        if state.gaps.contains(where: { $0.hides(revision) }), revision >= state.prune?.cut ?? 0 {
            try fetchHistory(isNeeded: true)
        }
        if let gap = state.gaps.first(where: { $0.hides(revision) }) {
            let reason = revision < state.prune?.cut ?? 0 ? "has been pruned" : "is lost from the relay"
            throw VaultError(
                .notFound,
                "Revision \(revision) \(reason). The next that is left is \(max(gap.end, state.prune?.cut ?? 0)).")
        }
        return try knownSnapshot(at: revision)
    }

    /// For a revision in a gap, it gives the state before the gap.
    func knownSnapshot(at revision: Int) throws -> [NoteID: NoteVersion] {
        var notes: [NoteID: NoteVersion] = [:]
        try replay(through: revision) { _, manifest, _ in
            for change in manifest.changes { notes[change.id] = change.version }
        }
        return notes
    }

    /// Points each content at a place that the history up to this revision gives for it.
    func recordLocations(through revision: Int) throws {
        try replay(through: revision) { _, manifest, _ in
            for change in manifest.changes { try change.contents.forEach(contents.record) }
        }
    }

    /// What was at this path in that revision; or else what the note that is there now was then.
    package func note(at path: NotePath, revision: Int) throws -> NoteRecord {
        let notes = try snapshot(at: revision)
        let id = try notes.first { $0.value.path == path }?.key ?? index.note(at: path)?.id
        guard let id, let version = notes[id], version.kind != .folder else {
            throw VaultError(.notFound, "Revision \(revision) has no note at \(path).")
        }
        return NoteRecord(id: id, version: version)
    }

    /// The texts that the writer of a revision had before it merged or replaced them, oldest first.
    package func parents(at path: NotePath, revision: Int) throws -> [Content] {
        try fetchHistory()
        let ids = try notesEver(at: path)
        var found: [Content] = []
        try replay(after: max(revision, 1) - 1, through: revision) { _, manifest, _ in
            found = manifest.changes.filter { ids.contains($0.id) }.flatMap { $0.parents.map(\.content) }
        }
        return found
    }

    /// Newest first. With a path: every note that has ever been at or under it, through renames and deletions.
    package func history(of path: NotePath?, device: String?) throws -> [HistoryEntry] {
        try fetchHistory()
        let ids = try path.map(notesEver)
        if let path, ids?.isEmpty == true { throw VaultError.notFound(path) }
        let names = Dictionary(try rosters().flatMap(\.roster.seats).map { ($0.key, $0.details.label) }) { $1 }
        if let device, !names.keys.contains(where: { $0.memberID == device }) {
            throw VaultError(.notFound, "No device has had the ID \(device.printable).")
        }
        var notes: [NoteID: NoteVersion] = [:]
        var entries: [HistoryEntry] = []
        try replay(through: state.applied) { header, manifest, time in
            let changes = manifest.changes.filter { ids?.contains($0.id) ?? true }.compactMap { change -> NoteChange? in
                defer { notes[change.id] = change.version }
                if header.kind == .checkpoint, NoteIndex.isSame(notes[change.id], change.version) { return nil }
                return NoteChange(from: notes[change.id], to: change.version, parents: change.parents.count)
            }
            guard !changes.isEmpty, device ?? header.writer.memberID == header.writer.memberID else { return }
            entries.append(
                HistoryEntry(
                    revision: header.sequence, deviceID: header.writer.memberID, deviceName: names[header.writer] ?? "",
                    time: Date(milliseconds: time), changes: changes))
        }
        return entries.reversed()
    }

    /// Makes a note, a folder or (with no path) the whole vault as it was. With no revision it undeletes: what was
    /// last at the path, or every deletion that has not been sent and all that the brake counts. Returns how many
    /// notes changed.
    package func restore(_ path: NotePath?, revision: Int?) throws -> Int {
        func isWanted(_ version: NoteVersion) -> Bool {
            path.map { version.path == $0 || version.path.isInside($0) } ?? true
        }
        var wanted =
            try revision.map(snapshot)?.filter { isWanted($0.value) } ?? deleted(everSent: path != nil, isWanted)
        if revision == nil { try addAccidents(to: &wanted, isWholeVault: path == nil, isWanted) }
        if let path, let revision, wanted.count <= 1, wanted.allSatisfy({ $1.path == path && $1.kind != .folder }) {
            // One note gets its old text where it is now, and in place of whatever has taken over its path.
            var old = try note(at: path, revision: revision)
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

        var edits: [Edit] = []
        if path == nil, revision != nil {
            // A note that was never sent is in no revision, so deleting it could not be undone.
            for note in try index.all() where try wanted[note.id] == nil && !isUnsentAndNew(note.id) {
                edits.append(try replacing(note.id, with: nil))
            }
        }
        for (id, old) in wanted.sorted(by: { $0.value.path < $1.value.path })
        where try !old.matches(index.version(of: id)) {
            guard try contents.pieces(of: old.content) != nil else {
                throw VaultError.stateDamaged("an old text is missing")
            }
            edits.append(try replacing(id, with: old))
        }
        try reconcile(edits)
        try commit()
        return edits.count { ($0.new ?? $0.base)?.kind != .folder }
    }

    /// Adds what the brake counts, and gives each note the last text that it had here, if that was never sent.
    private func addAccidents(
        to wanted: inout [NoteID: NoteVersion], isWholeVault: Bool, _ isWanted: (NoteVersion) -> Bool
    ) throws {
        let undoable = try brake.undoable().filter { isWanted($0.value) }
        for (id, version) in undoable where try contents.pieces(of: version.content) != nil { wanted[id] = version }
        var byPath = Dictionary(wanted.map { ($1.path, $0) }) { max($0, $1) }
        var recovered: [NoteID] = []
        for (id, item) in try wastebasket.all() where isWanted(item.version) {
            let isFree = try index.version(of: id) == nil && index.note(at: item.version.path) == nil
            guard wanted[id] != nil || (isFree && (!isWholeVault || item.time >= state.lastSync)) else { continue }
            if let older = byPath.updateValue(id, forKey: item.version.path) { wanted[older] = nil }
            wanted[id] = item.version
            recovered.append(id)
        }
        try wastebasket.takeOut(recovered.filter { wanted[$0] != nil })
    }

    private func isUnsentAndNew(_ id: NoteID) throws -> Bool {
        try index.outbox.get(id).map { $0.base == nil } ?? false
    }

    /// For each free path that passes the test, the last version of the note that was deleted there last.
    private func deleted(everSent: Bool, _ isWanted: (NoteVersion) -> Bool) throws -> [NoteID: NoteVersion] {
        if everSent { try fetchHistory() }
        var latest: [NoteID: NoteVersion] = [:]
        var graves: [NotePath: NoteRecord] = [:]
        try replay(through: everSent ? state.applied : 0) { _, manifest, _ in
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

    private func notesEver(at path: NotePath) throws -> Set<NoteID> {
        var ids = Set(try index.note(at: path).map { [$0.id] } ?? [])
        try replay(through: state.applied) { _, manifest, _ in
            for change in manifest.changes {
                if let place = change.version?.path, place == path || place.isInside(path) { ids.insert(change.id) }
            }
        }
        return ids
    }
}
