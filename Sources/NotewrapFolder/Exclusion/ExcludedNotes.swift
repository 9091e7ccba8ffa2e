import Glibc
import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// The notes that the exclusions keep out of the folder, and what follows from their not being there.
struct ExcludedNotes {
    let root: any FolderDirectory
    let ledger: FolderLedger
    let index: NoteIndex
    let contents: ContentStore
    let brake: Brake

    /// A conflict copy that was made here is shown, so that its author sees where the text went. So is the privacy of a
    /// folder that is here.
    func contains(_ note: NoteRecord) throws -> Bool {
        let isFolder = note.version.kind == .folder
        guard ledger.exclusions.covers(note.version.path, isFolder: isFolder),
            try ledger.bases.get(note.version.path)?.isFolder != isFolder
        else { return false }
        if note.version.isPrivateFolder { return isGone(note.version.path) }
        return try note.version.conflictOf == nil || index.sentVersion(of: note.id) != nil
    }

    /// The excluded notes whose files move along with them, although these steps would remove them: a file that was
    /// here in spite of the patterns, one whose text has not been sent, and an attachment. That has no other copy here,
    /// and only an eviction asks the relay for its own.
    func keepingTheirFiles(among steps: [Step]) throws -> [NoteRecord] {
        guard !ledger.exclusions.isEmpty else { return [] }
        var found: Set<NoteRecord> = []
        for step in steps where !step.isFolder {
            guard let old = step.old, let note = try index.record(of: old.note.id), try contains(note) else { continue }
            let isSent = try index.sentVersion(of: note.id)?.content == note.version.content
            let isOnlyCopy =
                try note.version.content == old.note.version.content
                && contents.pieces(of: note.version.content, as: .text) == nil
            if !isSent || isOnlyCopy || ledger.exclusions.covers(step.path) { found.insert(note) }
        }
        return Array(found).sorted(byPath: \.version.path)
    }

    /// The excluded private folders into which these steps write. They must be made first, and with their mode.
    func privateFolders(above steps: [Step]) throws -> [NoteRecord] {
        guard !ledger.exclusions.isEmpty else { return [] }
        let folders = Set(steps.filter { $0.new != nil }.compactMap(\.path.parent)).flatMap { [$0] + $0.ancestors }
        return try Set(folders).sorted().compactMap { try index.note(at: $0) }.filter {
            try $0.version.isPrivateFolder && contains($0)
        }
    }

    /// Adds to what a scan found what it means for the excluded notes. The bases show these edits already.
    func amend(_ edits: inout [Edit]) throws {
        guard !ledger.exclusions.isEmpty else { return }
        edits += try following(edits)
        guard edits.contains(where: { $0.new == nil && $0.base?.isPrivateFolder == true }) else { return }
        // The notes that a deleted folder did not show stay in it, and so must its privacy.
        let changed = Set(edits.map(\.id))
        let staying = try index.all().filter { try !changed.contains($0.id) && contains($0) }
        let occupied = Set(staying.flatMap(\.version.path.ancestors))
        edits.removeAll { edit in
            guard edit.new == nil, let base = edit.base else { return false }
            return base.isPrivateFolder && occupied.contains(base.path)
        }
    }

    /// Moves for the excluded notes of each folder that the user has renamed.
    private func following(_ edits: [Edit]) throws -> [Edit] {
        let renames = edits.filter { $0.new != nil && $0.new?.path != $0.base?.path }
        let gone = Set(renames.compactMap(\.base).flatMap(\.path.ancestors)).filter(isGone)
        guard !gone.isEmpty else { return [] }
        let after = Dictionary(try ledger.bases.all().map { ($1.note.id, $1.note.version) }) {
            $0.path < $1.path ? $0 : $1
        }
        var before = after
        for edit in edits { before[edit.id] = edit.base }
        let moves = FolderMoves(before: before, after: after)
        guard !moves.isEmpty else { return [] }
        let shown = Set(try Set(before.keys).union(after.keys).map(index.resolve))
        return try index.all().compactMap { note in
            let path = note.version.path
            // A folder's own note goes where the notes in it go.
            let inside = note.version.kind == .folder ? path.appending(path.name) : path
            guard let move = moves.move(around: inside), gone.contains(move.source), !shown.contains(note.id),
                try contains(note)
            else { return nil }
            var moved = note.version
            moved.rename(to: path.moved(from: move.source, to: move.target))
            return moved.path.problem == nil ? Edit(id: note.id, base: note.version, new: moved) : nil
        }
    }

    /// Tells the brake how many notes the damage that waits could have hit. Call it once a scan has been taken in.
    func informBrake() throws {
        // Notes that have just been included are not in the folder yet either.
        let isPartial = !ledger.exclusions.isEmpty || ledger.leftOut.excluded.contains { $0 > 0 }
        guard isPartial, case let waiting = try brake.waiting(), !waiting.isEmpty else {
            return try brake.noteShown(nil)
        }
        let created = Set(try index.unsentEdits().filter { $0.base == nil }.map(\.id))
        let files = try ledger.bases.all().count { !$1.isFolder && !$1.wasIgnored && !created.contains($1.note.id) }
        try brake.noteShown(files + waiting.count { $0.new == nil })
    }

    /// False if that cannot be told.
    private func isGone(_ folder: NotePath) -> Bool {
        do {
            let parent = try root.directory(folder.parent)
            return try parent.status(of: folder.name).kind != .directory || !parent.hasExactly(folder.name)
        } catch {
            return [ENOENT, ENOTDIR, ELOOP].contains((error as? SystemError)?.code ?? 0)
        }
    }
}
