import NotewrapCrypto
import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// Takes in which folders only their owner may read. Such a folder has a note of its own, which carries the flag.
struct FolderPrivacy {
    let root: any FolderDirectory
    let probe: DiskProbe
    let ledger: FolderLedger
    let privacy: Privacy
    let index: NoteIndex
    let random: any RandomSource

    /// Turns the deletion of a private folder into its move, if its notes have moved. Its mode cannot tell, on a disk
    /// that invents modes.
    func followMoves(in edits: inout [Edit], scan: Scan) throws {
        let gone = edits.indices.filter { edits[$0].new == nil && edits[$0].base?.isPrivateFolder == true }
        guard !gone.isEmpty else { return }
        var before = try index.versions()
        var after = before
        for edit in edits {
            before[edit.id] = edit.base
            after[edit.id] = edit.new
        }
        let moves = FolderMoves(before: before, after: after)
        for place in gone {
            guard var version = edits[place].base, let target = moves.target(of: version.path),
                scan.folders[target] == false, try ledger.bases.get(target) == nil
            else { continue }
            version.path = target
            edits[place] = Edit(id: edits[place].id, base: edits[place].base, new: version)
            try show(NoteRecord(id: edits[place].id, version: version))
        }
    }

    /// The changes of folders' flags. The index must have the scan's other changes already.
    func edits(in scan: Scan) throws -> [Edit] {
        let flagged = ledger.landmarks.flaggedFolders
        let closed = scan.privateFolders.filter { $1.isForOwnerAlone && flagged[$0] != scan.identities[$0] }.keys
        let opened = flagged.keys.filter { scan.privateFolders[$0]?.isForOwnerAlone != true }
        return try (Array(closed) + opened).filter { scan.folders[$0] != nil }.sorted().compactMap { path in
            guard let status = try? root.directory(path.parent).status(of: path.name), status.kind == .directory
            else { return nil }
            let identity = Stamp.Identity(inode: status.inode, born: status.born)
            return try Access(status).isForOwnerAlone ? close(path, identity) : open(path, identity)
        }
    }

    private func close(_ path: NotePath, _ identity: Stamp.Identity) throws -> Edit? {
        let shown = try folderBase(at: path)
        // The name of a folder that has only ignored files stays here.
        guard try shown != nil || index.hasChildren(path) else { return nil }
        defer { ledger.landmarks.flaggedFolders[path] = identity }
        // Where every new folder is private, sync may have made this one.
        guard shown?.version.isPrivate != true, try !privacy.usualAccess().isForOwnerAlone, probe.keepsModes(in: path)
        else { return nil }
        let known = try shown ?? index.note(at: path)
        var version = known?.version ?? NoteVersion(path: path, kind: .folder, content: .empty, modified: 0)
        version.isPrivate = true
        let note = NoteRecord(id: known?.id ?? random.value(), version: version)
        try show(note)
        return Edit(id: note.id, base: known?.version, new: version)
    }

    /// Only a change of mode makes a private folder public. Another folder in its place is made private.
    private func open(_ path: NotePath, _ identity: Stamp.Identity) throws -> Edit? {
        let isSameFolder = ledger.landmarks.flaggedFolders.removeValue(forKey: path) == identity
        guard let shown = try folderBase(at: path), shown.version.isPrivate, probe.keepsModes(in: path) else {
            return nil
        }
        var note = shown
        note.version.isPrivate = false
        try show(note)
        return isSameFolder ? Edit(id: note.id, base: shown.version, new: note.version) : nil
    }

    private func folderBase(at path: NotePath) throws -> NoteRecord? {
        try ledger.bases.get(path).flatMap { $0.isFolder ? $0.note : nil }
    }

    private func show(_ note: NoteRecord) throws {
        try ledger.setBase(note.version.path, FileBase(note: note))
        index.markUnmirrored(note.version.path)
    }
}
