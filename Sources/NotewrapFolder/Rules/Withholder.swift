import Glibc
import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// Keeping back what was kept back, when the rules or the names change under it.
struct Withholder {
    let root: any FolderDirectory
    let ledger: FolderLedger
    let findings: Findings
    let disk: FolderFiles
    let ruleKeeper: RuleKeeper
    let index: NoteIndex
    let contentReader: ContentReader
    let reconciler: Reconciler
    let errand: Errand

    /// Takes the files that wait for someone here to accept loosened rules out of the differences.
    func withhold(from differences: inout Differences, scan: Scan) throws {
        try holdWhatMovedWithItsFolder(differences, scan: scan)
        findings.withheld = scan.barred
        defer {
            let shelters = scan.shelters.union(findings.withheld.compactMap(\.parent))
            ledger.landmarks.shelters = shelters.reduce(into: [:]) { $0[$1] = scan.identities[$1] }
        }
        guard let covers = ledger.keptBack?.cover() else { return }
        let files = try differences.changed.filter { try covers($0, false) && hasNews(at: $0) }
        let folders = try differences.newFolders.filter { try covers($0, true) && index.note(at: $0) == nil }
        let found = Set(files + folders)
        for path in found { differences.unsure[ledger.bases.hash(of: path).page] = true }
        differences.changed.removeAll(where: found.contains)
        differences.newFolders.removeAll(where: found.contains)
        findings.withheld.formUnion(found)
        if findings.withheld.isEmpty, scan.failures.isEmpty { ledger.keptBack?.forgetFormer() }
    }

    /// Remembers the things in a folder that are kept back now, and that no rule would stop after its move. Those that
    /// a program is using are added to `waiting`.
    func holdBeforeMoving(_ move: FolderMoves.Move) throws {
        let (sieve, covers, openFiles) = (try ruleKeeper.sieve(), ledger.keptBack?.cover(), OpenFiles(root))
        var folders = [(path: move.source, isKeptBack: false)]
        while let folder = folders.popLast() {
            guard let directory = try unless(EACCES, do: { try root.directory(folder.path) }) else { continue }
            for name in try directory.names() {
                let path = folder.path.appending(name)
                let isDirectory = try directory.status(of: name).kind == .directory
                let isKeptBack =
                    folder.isKeptBack || sieve.stop(path, isDirectory: isDirectory) != nil
                    || covers?(path, isDirectory) == true
                if isDirectory, path.problem == nil { folders.append((path, isKeptBack)) }
                guard isKeptBack else { continue }
                if !isDirectory, openFiles.isInUse(name, in: directory) { findings.waiting.insert(path) }
                let target = path.moved(from: move.source, to: move.target)
                if !folder.isKeptBack, sieve.stop(target, isDirectory: isDirectory) == nil {
                    ledger.keptBack?.held.insert(target)
                }
            }
        }
    }

    /// Takes what the folder gave out of the unsent changes again, where a rule has come to ignore it since.
    ///
    /// - Parameter touchingDisk: False in a dry run.
    func takeBack(touchingDisk: Bool = true) throws {
        let sieve = try ruleKeeper.sieve()
        guard ledger.keptBack?.isVetted == false else { return }
        var isVetted = true
        for edit in try index.unsentEdits() {
            guard let new = edit.new, sieve.stop(new.path, isDirectory: new.kind == .folder) != nil,
                let file = try source(of: edit, new)
            else { continue }
            let isAllInFile = file.content == new.content
            if !isAllInFile, new.content != edit.base?.content, touchingDisk,
                case .failure = try attempt({ try keep(new, beside: file.path) })
            {
                findings.postponed.insert(edit.id)
                isVetted = false
                continue
            }
            try index.revert(edit.id)
            if !isAllInFile, let base = edit.base, try index.version(of: edit.id) == nil {
                // Its old path is taken, and it has text that the file never had.
                var back = Edit(id: edit.id, base: nil, new: base)
                back.isBaseInDoubt = true
                try reconciler.reconcile([back])
            }
            let sent = isAllInFile ? edit.base : nil
            if let sent, sent.path == file.path {
                try ledger.setBase(file.path, FileBase(note: NoteRecord(id: edit.id, version: sent), wasIgnored: true))
            } else {
                try ledger.setBase(file.path, nil)
                // The file was moved to where it is ignored, which others see as its deletion.
                if let sent { try reconciler.reconcile([Edit(id: edit.id, base: sent, new: nil)]) }
            }
        }
        ledger.keptBack?.isVetted = isVetted
    }

    /// Whether the file holds anything that the vault has not had from it.
    private func hasNews(at path: NotePath) throws -> Bool {
        let base = try ledger.bases.get(path)
        guard base?.wasIgnored != false else { return false }
        let known = [base?.note, try index.note(at: path)].compactMap { $0?.version.content }
        let isKnown = try attempt {
            guard !known.isEmpty else { return false }
            let directory = try root.directory(path.parent)
            let size = try directory.status(of: path.name).size
            return try known.contains { $0.size == size } && known.contains(directory.content(of: path.name))
        }
        return (try? isKnown.get()) != true
    }

    /// A rule that names a folder stops matching when the user renames it, though nobody said to send what it covered.
    private func holdWhatMovedWithItsFolder(_ differences: Differences, scan: Scan) throws {
        guard !ruleKeeper.allowsUnignored else { return }
        var origins: [NotePath: NotePath] = [:]
        for (base, path) in differences.likelyMoves(of: differences.missing) {
            for (old, new) in zip(base.note.version.path.ancestors, path.ancestors) where scan.folders[old] == nil {
                origins[new] = old
                if old.name != new.name { break }
            }
        }
        let moved = ledger.landmarks.shelters.filter { scan.identities[$0.key] != $0.value }
        if !moved.isEmpty {
            let oldPaths = Dictionary(moved.map { ($1, $0) }) { min($0, $1) }
            for (path, identity) in scan.identities { origins[path] = oldPaths[identity] ?? origins[path] }
        }
        guard !origins.isEmpty else { return }
        let (sieve, covers) = (try ruleKeeper.sieve(), ledger.keptBack?.cover())
        func hold(_ path: NotePath, isDirectory: Bool) {
            guard let folder = path.ancestors.first(where: { origins[$0] != nil }), let origin = origins[folder] else {
                return
            }
            let old = path.moved(from: folder, to: origin)
            if sieve.stop(old, isDirectory: isDirectory) != nil || covers?(old, isDirectory) == true {
                ledger.keptBack?.held.insert(path)
            }
        }
        for path in differences.changed { hold(path, isDirectory: false) }
        for path in scan.folders.keys { hold(path, isDirectory: true) }
        // Two folders may have swapped names, so that a kept-back file looks like an edit of a note.
        guard let held = ledger.keptBack?.held, !held.isEmpty else { return }
        for path in differences.changed where held.contains(path) || path.ancestors.contains(where: held.contains) {
            guard var base = try ledger.bases.get(path), !base.isFolder else { continue }
            base.wasIgnored = true
            try ledger.setBase(path, base)
        }
    }

    /// The version in the folder that an unsent change came from. Nil if an app or a command made it.
    private func source(of edit: Edit, _ new: NoteVersion) throws -> NoteVersion? {
        let paths = [new.path] + [ConflictName.original(ofPath: new.path.bytes[...])].compactMap { $0 }
        return try paths.compactMap { try ledger.bases.get($0)?.note.version }.first { file in
            file.content == new.content || edit.ancestry.parents.contains(file.content)
                || edit.ancestry.drafts.contains(file.content.hash)
        }
    }

    /// Writes a version that only the vault has under a conflict name, which is ignored as the file beside it is.
    private func keep(_ version: NoteVersion, beside path: NotePath) throws {
        let (directory, temporary) = (try root.directory(path.parent), disk.temporaryPrefix())
        let access = Access(try directory.status(of: path.name))
        try disk.write(version, as: temporary, in: directory, contentReader, NewFile(access: access, isFlushed: true))
        let copy = try disk.nameAsCopy(temporary, of: path)
        errand.report.warn("\(path) is ignored now, so its unsent merge stays here, as \(copy).")
    }
}
