import NotewrapCrypto
import NotewrapStore
import NotewrapSupport

/// Working out which note a file without a base is.
struct Identifier {
    let ledger: FolderLedger
    let findings: Findings
    let judge: Judge
    let excludedNotes: ExcludedNotes
    let index: NoteIndex
    let contents: ContentStore
    let history: History
    let log: VerifiedLog
    let environment: Environment

    /// Pairs new files with missing ones, as renames. The other missing files are deletions.
    ///
    /// A note is never taken to be both unedited in one file and edited in another. The edit would overwrite the first
    /// file, although the user may have moved the note there and begun a new one under its old name.
    func identify(_ fresh: [FreshFile], missing: [FileBase], isAdopting: Bool, edits: inout [Edit]) throws {
        let (edited, start) = (Set(edits.map(\.id)), edits.count)
        for base in missing {
            try ledger.setBase(base.note.version.path, nil)
            index.markUnmirrored(base.note.version.path)
        }
        var unclaimed = [FileBase?](missing)
        var (strangers, adopted) =
            missing.isEmpty && index.noteCount == 0
            ? (fresh, []) : try match(fresh, with: &unclaimed, edited: edited, edits: &edits)
        if isAdopting {
            strangers = try recognise(strangers, adopted: adopted, edits: &edits)
        } else if !findings.doubtfulMounts.isEmpty {
            let groups = Dictionary(grouping: strangers) { findings.doubtfulMounts.contains(where: $0.path.isInside) }
            strangers = try (groups[false] ?? []) + recognise(groups[true] ?? [], adopted: adopted, edits: &edits)
        }
        try create(strangers, edits: &edits)
        let deletions = unclaimed.compactMap { $0 }.map {
            Edit(id: $0.note.id, base: $0.note.version, new: nil, ancestry: Ancestry(isSuspect: true))
        }
        if !deletions.isEmpty { edits.insert(contentsOf: deletions, at: start) }
        try excludedNotes.amend(&edits)
    }

    /// Where the base's own file is now, if the user has moved it just as the vault has moved its note. The file that
    /// took its old name is then no edit, which would follow the note and overwrite it.
    func newPlace(of base: FileBase, replacedBy reading: FileReader.Reading, justRead: (NotePath) -> Stamp?) throws
        -> NotePath?
    {
        guard let inode = base.stamp?.identity, inode != reading.stamp.identity,
            let place = try index.version(of: base.note.id)?.path, place != base.note.version.path
        else { return nil }
        let there = try justRead(place) ?? ledger.bases.get(place)?.stamp
        return there?.identity == inode ? place : nil
    }

    /// Claims the origin of each file that has moved, and adopts those that the vault has as they are.
    private func match(
        _ fresh: [FreshFile], with unclaimed: inout [FileBase?], edited: Set<NoteID>, edits: inout [Edit]
    ) throws
        -> (strangers: [FreshFile], adopted: [NoteID])
    {
        var byInode: [Stamp.Identity: Int] = [:]
        var byContent: [Content: [Int]] = [:]
        for case (let number, let base?) in unclaimed.enumerated().reversed() where !base.isFolder {
            if let inode = base.stamp?.identity { byInode[inode] = number }
            if base.note.version.content.size > 0 { byContent[base.note.version.content, default: []].append(number) }
        }

        var strangers: [FreshFile] = []
        var adopted: [NoteID] = []
        strangers.reserveCapacity(fresh.count)
        let origins = fresh.map { file in
            file.reading.stamp.identity.flatMap { byInode[$0] }.flatMap { unclaimed[$0].take() }
        }
        for (file, moved) in zip(fresh, origins) {
            var origin = moved
            while origin == nil, let number = byContent[file.reading.content]?.popLast() {
                origin = unclaimed[number].take()
            }
            let known = try index.note(at: file.path)
            if let origin {
                edits += try judge.rebase(file.path, file.reading, from: origin)
            } else if let known, known.version.content == file.reading.content, known.version.kind != .folder,
                !edited.contains(known.id)
            {
                try adopt(file, as: known)
                adopted.append(known.id)
            } else {
                strangers.append(file)
            }
        }
        return (strangers, adopted)
    }

    /// Takes the file for an unedited copy of this version.
    private func adopt(_ file: FreshFile, as note: NoteRecord) throws {
        var shown = note
        shown.version.kind = judge.version(at: file.path, file.reading, base: FileBase(note: note)).kind
        try ledger.setBase(
            file.path, FileBase(note: shown, stamp: file.reading.stamp, isTrusted: file.reading.isTrusted))
        index.markUnmirrored(file.path)
    }

    /// A file that comes back before its deletion was sent is the same note. Any other is a new one.
    private func create(_ files: [FreshFile], edits: inout [Edit]) throws {
        guard !files.isEmpty else { return }
        let gone = try index.unsentEdits().filter { $0.new == nil }
        var byPath = Dictionary(
            gone.compactMap { edit in edit.base.map { ($0.path, (id: edit.id, isPrivate: $0.isPrivate)) } }
        ) { $1 }
        try ledger.bases.reserve(files.count)
        // IDs that share a prefix cost next to nothing once compressed.
        let prefix = environment.random.bytes(12)
        for (number, file) in files.enumerated() {
            let fresh = NoteID {
                $0.copyBytes(
                    from: prefix + withUnsafeBytes(of: UInt32(truncatingIfNeeded: number).bigEndian, Bytes.init))
            }
            let former = byPath.removeValue(forKey: file.path)
            var note = NoteRecord(
                id: former?.id ?? fresh, version: judge.version(at: file.path, file.reading, base: nil))
            if former?.isPrivate == true { note.version.isPrivate = true }
            try ledger.setBase(
                file.path, FileBase(note: note, stamp: file.reading.stamp, isTrusted: file.reading.isTrusted))
            index.markUnmirrored(file.path)
            edits.append(Edit(id: note.id, base: nil, new: note.version))
        }
    }

    /// Finds bases in history for a folder that has none: a file is an old copy of a note, or an edit of what the
    /// marker's revision had. Returns the files that are neither.
    private func recognise(_ files: [FreshFile], adopted: [NoteID], edits: inout [Edit]) throws -> [FreshFile] {
        guard !files.isEmpty else { return [] }
        let hasRevision = try log.entries.hash(at: ledger.marker.revision.sequence) == ledger.marker.revision.hash
        lazy var wanted = Dictionary(files.map { ($0.path, $0.reading.content) }) { $1 }
        var copies: [NotePath: NoteRecord] = [:]
        var atRevision: [NoteID: NoteVersion] = [:]
        // The files may hold more than the marker says: this device's own uploads, or what an interrupted sync wrote.
        var doubtful: Set<NoteID> = []
        var later: [NoteID: [Content]] = [:]
        let ownNames = [ledger.marker.device, log.device.key.memberID]
        try history.replay(through: history.coverage.applied) { header, manifest, _ in
            if hasRevision, header.sequence > ledger.marker.revision.sequence {
                if header.kind == .checkpoint || !manifest.abandoned.isEmpty
                    || ownNames.contains(header.writer.memberID) || header.sequence <= ledger.marker.upTo ?? 0
                {
                    doubtful.formUnion(manifest.changes.map(\.id))
                }
                for change in manifest.changes {
                    if let version = change.version { later[change.id, default: []].append(version.content) }
                }
            }
            for change in manifest.changes {
                if hasRevision, header.sequence <= ledger.marker.revision.sequence {
                    atRevision[change.id] = change.version
                }
                guard var version = change.version, version.kind != .folder, let content = wanted[version.path],
                    content == version.content || change.drafts.contains(content.hash)
                else { continue }
                version.content = content
                copies[version.path] = NoteRecord(id: change.id, version: version)
            }
        }
        // The marker says nothing of a disk that was mounted below it later, nor of which notes were left out.
        let shown = Dictionary(atRevision.map { ($1.path, NoteRecord(id: $0, version: $1)) }) { $1 }
            .filter { !ledger.marker.isPartial && !findings.doubtfulMounts.contains(where: $0.key.isInside) }
        // Without a marker, a file whose note is gone may be meant to come back, so it is not removed.
        if !hasRevision { copies = try copies.filter { try index.note(at: $0)?.id == $1.id } }
        guard !copies.isEmpty || !shown.isEmpty else { return files }
        let unedited = Set(adopted + copies.values.map(\.id))
        return try files.filter { file in
            if let copy = copies[file.path] {
                try adopt(file, as: copy)
            } else if let base = shown[file.path], base.version.kind != .folder, !unedited.contains(base.id) {
                for var edit in try judge.rebase(file.path, file.reading, from: FileBase(note: base)) {
                    edit.isBaseInDoubt =
                        try doubtful.contains(edit.id) || index.isUnsent(edit.id)
                        || contents.showsTraces(
                            of: later[edit.id] ?? [], in: file.reading.content, since: base.version.content)
                    edits.append(edit)
                }
            } else {
                return true
            }
            return false
        }
    }
}
