import FoundationEssentials
import NotewrapCrypto
import NotewrapMerge
import NotewrapProtocol
import NotewrapSupport

/// Answers questions about the past of a path.
package struct Chronicle {
    let history: History
    let index: NoteIndex
    let contents: ContentStore
    let rosters: Rosters

    /// What was at this path in that revision; or else what the note that is there now was then.
    package func note(at path: NotePath, revision: Int) throws -> NoteRecord {
        let notes = try history.snapshot(at: revision)
        let id = try notes.first { $0.value.path == path }?.key ?? index.note(at: path)?.id
        guard let id, let version = notes[id], version.kind != .folder else {
            let wasThere = try history.knownSnapshot(at: revision - 1).values.contains {
                $0.path == path && $0.kind != .folder
            }
            let hint = wasThere ? " It was last there in revision \(revision - 1)." : ""
            throw VaultError(.notFound, "Revision \(revision) has no note at \(path)." + hint)
        }
        return NoteRecord(id: id, version: version)
    }

    /// The texts that the writer of a revision had before it merged or replaced them, oldest first.
    package func parents(at path: NotePath, revision: Int) throws -> [Content] {
        let ids = try notesEver(at: path)
        var found: [Content] = []
        try history.replay(after: max(revision, 1) - 1, through: revision) { _, manifest, _ in
            found = manifest.changes.filter { ids.contains($0.id) }.flatMap { $0.parents.map(\.content) }
        }
        return found
    }

    /// Newest first. With a path: every note that has ever been at or under it, through renames and deletions.
    package func uploads(to path: NotePath?, device: String?, since: Date = .distantPast) throws -> [HistoryEntry] {
        let ids = try path.map(notesEver)
        if let path, ids?.isEmpty == true { throw VaultError.notFound(path) }
        let names = try rosters.names()
        let writer = try device.map { try MemberQuery($0).find(among: names, noun: "device, past or present,") }
        var notes: [NoteID: NoteVersion] = [:]
        var entries: [HistoryEntry] = []
        try history.replay(through: .max) { header, manifest, time in
            let changes = manifest.changes.filter { ids?.contains($0.id) ?? true }.compactMap { change -> NoteChange? in
                defer { notes[change.id] = change.version }
                if header.kind == .checkpoint, NoteVersion.isSame(notes[change.id], change.version) { return nil }
                return NoteChange(from: notes[change.id], to: change.version, parents: change.parents.count)
                    ?? change.rescuedFrom.map { NoteChange(kind: .deleted, path: $0, parents: change.parents.count) }
            }
            guard !changes.isEmpty, writer ?? header.writer == header.writer else { return }
            entries.append(
                HistoryEntry(
                    revision: header.sequence, deviceID: header.writer.memberID, deviceName: names[header.writer] ?? "",
                    time: Date(milliseconds: time), changes: changes))
        }
        return entries.reversed().filter { $0.time >= since }
    }

    /// With no revision, of the note's latest change. Nil if the note is not text.
    package func diff(of path: NotePath, from revision: Int?) throws -> [Bytes]? {
        let current = try index.note(at: path)
        var old: Content = .empty
        if let revision {
            let notes = try history.snapshot(at: revision)
            let version = notes.values.first { $0.path == path } ?? current.flatMap { notes[$0.id] }
            guard version != nil || current != nil else { throw VaultError.notFound(path) }
            old = version?.content ?? .empty
        } else {
            var isKnown = current != nil
            try history.replay(through: .max) { _, manifest, _ in
                for change in manifest.changes {
                    guard let version = change.version, current.map({ $0.id == change.id }) ?? (version.path == path)
                    else { continue }
                    isKnown = true
                    if version.content != current?.version.content { old = version.content }
                }
            }
            guard isKnown else { throw VaultError.notFound(path) }
        }
        let new = current?.version.content ?? .empty
        guard old != new else { return [] }
        guard try [old, new].allSatisfy({ try contents.pieces(of: $0, as: .text) != nil }) else { return nil }
        return UnifiedDiff.lines(from: try contents.bytes(of: old), to: try contents.bytes(of: new))
    }

    /// The revision before the first upload from that time on, or the oldest that a prune has left.
    package func revision(before start: Date) throws -> Int {
        var last: Int = 0
        var hasReached: Bool = false
        try history.replay(through: .max) { header, _, time in
            hasReached = hasReached || Date(milliseconds: time) >= start
            if !hasReached { last = header.sequence }
        }
        return max(last, history.coverage.cut)
    }

    /// Whether the path is a folder now; or, if nothing is there, was one at any time.
    package func isFolder(_ path: NotePath) throws -> Bool {
        if let note = try index.note(at: path) { return note.version.kind == .folder }
        if try index.hasChildren(path) { return true }
        var wasFolder: Bool = false
        try history.replay(through: .max) { _, manifest, _ in
            wasFolder = wasFolder || manifest.changes.contains { $0.version?.path.isInside(path) == true }
        }
        return wasFolder
    }

    private func notesEver(at path: NotePath) throws -> Set<NoteID> {
        var ids = Set(try index.note(at: path).map { [$0.id] } ?? [])
        try history.replay(through: .max) { _, manifest, _ in
            for change in manifest.changes {
                if let place = change.version?.path ?? change.rescuedFrom, place == path || place.isInside(path) {
                    ids.insert(change.id)
                }
            }
        }
        return ids
    }
}
