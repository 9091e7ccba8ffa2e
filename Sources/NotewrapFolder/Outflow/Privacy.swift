import Glibc
import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// A note is not readable by more people here than it was, unless someone ends its privacy. Of a mode only that flag
/// syncs, so this device remembers the rest.
struct Privacy {
    /// For each page of a table. Above it, the modes of files that are gone are forgotten.
    private static let privateModesLimit: Int = 4096

    let root: any FolderDirectory
    let ledger: FolderLedger
    let flusher: Flusher
    let probe: DiskProbe
    let index: NoteIndex
    let records: LocalStore

    /// What each note's mode was when it left its path.
    private var departed: PagedTable<NoteID, Access> { records.cached(.departedModes) }

    /// Whether anything here is private, or was.
    var hasAnything: Bool {
        get throws {
            try ledger.privateModes.usedPages() != .none || departed.usedPages() != .none
                || !ledger.landmarks.privateFolders.isEmpty
        }
    }

    func noteDeparture(of id: NoteID, from path: NotePath) throws {
        let (departed, access) = (
            departed, try ledger.landmarks.isInPrivateFolder(path) ? ownerAlone() : ledger.privateModes.get(path)
        )
        try departed.set(id, access)
        guard access != nil, case let rows = try departed.rows(onPage: departed.hash(of: id).page),
            rows.underestimatedCount > Self.privateModesLimit
        else { return }
        for (other, _) in rows where try other != id && index.version(of: other) == nil {
            try departed.set(other, nil)
        }
    }

    func notePrivacy(of path: NotePath, _ access: Access) throws {
        let wanted =
            access.isForOwnerAlone
            ? access : access.isPrivate ? (try? root.directory(path.parent))?.portable(access, of: path.name) : nil
        guard try ledger.privateModes.get(path) != wanted else { return }
        try ledger.privateModes.set(path, wanted)
        let rows = try ledger.privateModes.rows(onPage: ledger.privateModes.hash(of: path).page)
        guard rows.underestimatedCount > Self.privateModesLimit else { return }
        for (other, _) in rows where try other != path && ledger.bases.get(other) == nil {
            try ledger.privateModes.set(other, nil)
        }
    }

    /// Gives each note that arrives at a path the mode that it had before: there, under its old name, or as the
    /// original of this conflict copy.
    func inheritPrivacy(_ steps: [Step]) throws {
        let departed = departed
        guard try hasAnything else { return }
        var oldPaths: [NoteID: NotePath] = [:]
        for step in steps where !step.isFolder {
            guard let id = step.old?.note.id, id != step.new?.id else { continue }
            oldPaths[id] = step.path
            try noteDeparture(of: id, from: step.path)
        }
        var arrivals: [(id: NoteID, step: Step)] = []
        for step in steps where !step.isFolder {
            guard let id = step.new?.id, id != step.old?.note.id else { continue }
            let origin = oldPaths[id] ?? ConflictName.original(ofPath: step.path.bytes[...])
            let modes = try [
                ledger.privateModes.get(step.path), departed.get(id),
                origin.flatMap { try mode(leaving: $0, for: step.path) },
            ]
            step.access = modes.compactMap { $0 }.reduce(nil) { $0?.narrowed(to: $1) ?? $1 }
            if step.access != nil { arrivals.append((id, step)) }
        }
        // Stored now, since the old name may be gone by the time that the file is written.
        for (id, step) in arrivals {
            try ledger.privateModes.set(step.path, step.access)
            if oldPaths[id] != nil { try departed.set(id, step.access) }
        }
    }

    /// Makes the private folders that these steps need, which would otherwise get the umask's mode.
    func makePrivateFolders(for steps: [Step]) throws {
        guard !ledger.landmarks.privateFolders.isEmpty else { return }
        let ends = Set(steps.filter { !$0.isRemoval }.compactMap { $0.isFolder ? $0.path : $0.path.parent })
        let made = Set(ends.flatMap { [$0] + $0.ancestors }).sorted().filter { folder in
            guard let access = ledger.landmarks.privateFolders[folder] else { return false }
            // Whatever is in the way is reported for the notes inside.
            return (try? root.directory(folder.parent, creating: true).makeDirectory(folder.name, access: access))
                != nil
        }
        try flusher.flush(made, made: made, hasNewFolders: true)
    }

    /// Makes a folder's own note show, with or without its privacy. The caller flushes the folder's name.
    func makeFolder(for step: Step) throws {
        let folder = try root.directory(step.path, creating: true)
        let isPrivate = step.new?.version.isPrivate == true
        guard isPrivate || step.endsPrivacy, probe.keepsModes(in: step.path) else { return }
        var access = Access(try folder.status(of: [])).forOwnerAlone
        if !isPrivate {
            // What the umask lets others do with a file, and enter the folder if they may read.
            let usual = try usualAccess().permissions & 0o066
            access.permissions |= usual | (usual & 0o044) >> 2
        }
        try root.directory(step.path.parent).setAccess(of: step.path.name, access)
        try folder.flush(everything: false)
        let status = try folder.status(of: [])
        guard Access(status).isForOwnerAlone == access.isForOwnerAlone else { throw SystemError(EPERM, "set a mode") }
        ledger.landmarks.privateFolders[step.path] = access.isPrivate ? access : nil
        ledger.landmarks.flaggedFolders[step.path] = Stamp.Identity(inode: status.inode, born: status.born)
    }

    /// What a new file gets, going by the marker.
    func usualAccess() throws -> Access { Access(try root.status(of: NotePath.markerName)) }

    /// Whether only a folder above `old` kept others out.
    func losesShelter(_ old: NotePath, movingTo new: NotePath) -> Bool {
        ledger.landmarks.isInPrivateFolder(old) && !ledger.landmarks.isInPrivateFolder(new)
    }

    private func mode(leaving old: NotePath, for new: NotePath) throws -> Access? {
        guard losesShelter(old, movingTo: new) else { return try ledger.privateModes.get(old) }
        return try ownerAlone()
    }

    private func ownerAlone() throws -> Access { try usualAccess().forOwnerAlone }
}
