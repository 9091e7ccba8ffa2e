import Glibc
import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// Bringing in a folder that does not exist yet with one rename, in place of one for each file.
///
/// 1. Build it under a temporary name, and flush it.
/// 2. Store the intent. From here on, the temporary name shows whether it has been renamed.
/// 3. Rename it, and flush.
/// 4. Set its files' bases and drop the intent, in one commit.
struct Stager {
    let root: any FolderDirectory
    let rootTraits: FileSystemTraits
    let ledger: FolderLedger
    let flusher: Flusher
    let disk: FolderFiles
    let contents: ContentStore
    let transaction: Transaction
    let errand: Errand
    let environment: Environment

    /// Returns the steps that are left: those in folders that exist, and any that did not work out here.
    func stageFolders(for steps: [Step]) throws -> [Step] {
        let (folders, rest) = try divide(steps)
        guard !folders.isEmpty else { return rest }
        let modes = Dictionary(steps.compactMap { step in step.access.map { (step.path, $0) } }) { $1 }
        let files = folders.enumerated().flatMap { number, folder in
            folder.notes.map { (folder: number, path: folder.staged($0.version.path), version: $0.version) }
        }
        let (count, paths) = (files.count, files.map(\.path))
        // Flushing keeps only one core busy, so most of it is done while files are still being written.
        let overlaps = count > 4096 && rootTraits.flushesAll && environment.workers > 1
        let trigger = overlaps ? paths[count / 10] : nil
        let early = EarlyFlush(root)
        let stamps = try transaction.pausing {
            defer { early.stop() }
            return try disk.inFolders(
                files, path: \.path, creating: true, tool: { ContentReader(contents) },
                { file, directory, reader -> Stamp? in
                    if file.path == trigger { early.start() }
                    return try? attempt {
                        let (directory, name) = (try directory.get(), file.path.name)
                        let access = modes.isEmpty ? nil : modes[file.version.path]
                        try disk.write(
                            file.version, as: name, in: directory, reader,
                            NewFile(access: access, isFlushed: Flusher.isFew(count)))
                        return Stamp(try directory.status(of: name))
                    }.get()
                })
        }
        try early.check()
        try errand.cancellation.check()
        let failed = Set(zip(files, stamps).filter { $1 == nil }.map(\.0.folder))
        let ready = folders.indices.filter { !failed.contains($0) }
        try transaction.pausing {
            try environment.share(overlaps ? 2 : 1) { next in
                while let task = next() {
                    if task == 0 { try flusher.flush(paths, made: paths, hasNewFolders: true) }
                    if task == 1 { transaction.tidyDatabase() }
                }
            }
        }
        try ledger.commit(Intents(folders: ready.map { folders[$0] }))

        let now = environment.clock.now
        let placed = Set(
            ready.filter {
                (try? root.directory(folders[$0].path.parent).rename(folders[$0].temporary, to: folders[$0].path.name))
                    != nil
            })
        try flusher.flush(folders.map(\.path), made: placed.sorted().map { folders[$0].path })
        var unused = stamps[...]
        try ledger.bases.reserve(count)
        for (number, folder) in folders.enumerated() {
            for (note, stamp) in zip(folder.notes, unused) where placed.contains(number) {
                try ledger.setBase(
                    note.version.path, FileBase(note: note, stamp: stamp, isTrusted: stamp?.isSettled(at: now) == true))
            }
            unused = unused.dropFirst(folder.notes.count)
        }
        ledger.intents.set(nil)
        try ledger.commit()

        let abandoned = folders.indices.filter { !placed.contains($0) }.map { folders[$0] }
        for folder in abandoned { try? root.directory(folder.path.parent).removeTree(folder.temporary) }
        let again = Set(abandoned.flatMap(\.notes).map(\.version.path))
        return again.isEmpty ? rest : rest + steps.filter { again.contains($0.path) }
    }

    /// Sets the bases in those folders of an interrupted run that got their names. The caller commits.
    func recover(_ folders: [StagedFolder]) throws {
        func exists(_ path: NotePath) throws -> Bool {
            try unless(ENOENT, ENOTDIR) { try root.directory(path.parent).status(of: path.name) } != nil
        }
        let placed = try folders.filter { try !exists($0.staged($0.path)) }
        for folder in placed {
            for note in folder.notes where try exists(note.version.path) {
                try ledger.setBase(note.version.path, FileBase(note: note))
            }
        }
        try flusher.flush(folders.map(\.path), made: placed.map(\.path))
    }

    /// Groups the new files by the topmost folder above them that is missing.
    private func divide(_ steps: [Step]) throws -> (folders: [StagedFolder], rest: [Step]) {
        var folders: [StagedFolder] = []
        var rest: [Step] = []
        var known: [NotePath: Int?] = [:]
        var prefix: Bytes?
        func number(of path: NotePath?) -> Int? {
            guard let path else { return nil }
            if let number = known[path] { return number }
            var found = number(of: path.parent)
            if found == nil,
                case .failure(let error)? = try? attempt({ try root.directory(path.parent).status(of: path.name) }),
                error.code == ENOENT
            {
                found = folders.count
                prefix = prefix ?? disk.temporaryPrefix()
                folders.append(
                    StagedFolder(path: path, temporary: (prefix ?? []) + Bytes("\(folders.count)".utf8), notes: []))
            }
            known[path] = .some(found)
            return found
        }
        for step in steps {
            if step.isCreation, let note = step.new, let number = number(of: step.path.parent) {
                folders[number].notes.append(note)
            } else {
                rest.append(step)
            }
        }
        return (folders, rest)
    }
}
