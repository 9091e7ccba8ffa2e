import Glibc
import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// Renaming folders and files as the vault did, so that they keep all that does not sync: modes, attributes, and the
/// ignored files inside.
///
/// It needs no intent. After a crash the next scan finds the same move that the vault has. Whatever cannot be renamed
/// is left to be removed and written again.
struct Mover {
    typealias Rename = (from: Step, to: Step)

    let root: any FolderDirectory
    let ledger: FolderLedger
    let findings: Findings
    let flusher: Flusher
    let ruleKeeper: RuleKeeper
    let privacy: Privacy
    let withholder: Withholder
    let planner: StepPlanner
    let index: NoteIndex
    let errand: Errand

    /// The notes that leave one path, and come to another that is free.
    static func renames(among steps: [Step]) -> [Rename] {
        let leaving = Dictionary(
            steps.compactMap { step in step.isRemoval ? step.old.map { ($0.note.id, step) } : nil }
        ) { $1 }
        guard !leaving.isEmpty else { return [] }
        return steps.compactMap { step in step.isCreation ? step.new.flatMap { leaving[$0.id] }.map { ($0, step) } : nil
        }
    }

    /// Returns the folders that have moved. One that holds a file in use waits as a whole, and is added to `skipped`.
    /// So is a mount point, whose notes would otherwise leave their disk.
    func moveFolders(_ renames: [Rename], skipped: inout Set<NotePath>) throws -> [NotePath] {
        guard try Set(renames.compactMap(\.from.path.parent)).contains(where: { try !index.hasChildren($0) })
        else { return [] }
        let shown = try ledger.bases.all()
        let before = Dictionary(shown.map { ($1.note.id, $1.note.version) }) { $0.path < $1.path ? $0 : $1 }
        var moves: [FolderMoves.Move] = []
        for move in FolderMoves(before: before, after: try index.versions()).outermost {
            let isMount = ledger.landmarks.mounts[move.source] != nil
            let isReady =
                try !isMount && canMove(move, skipped: skipped)
                && (try? attempt { try withholder.holdBeforeMoving(move) }.get()) != nil
            if isMount {
                errand.report.fail(
                    "\(move.source) was renamed to \(move.target) elsewhere, but is a mount point here. Mount its disk "
                        + "on \(move.target) instead, or rename it back.")
            }
            if isMount || findings.waiting.contains(where: { $0.isInside(move.source) }) {
                for (from, to) in renames where from.path.isAtOrInside(move.source) {
                    skipped.formUnion([from.path, to.path])
                }
            } else if isReady {
                moves.append(move)
            }
        }
        guard !moves.isEmpty else { return [] }
        try ledger.commit(Intents())
        let done = moves.filter { (try? moveFolder($0)) != nil }
        let targets = Dictionary(done.map { ($0.source, $0.target) }) { $1 }
        for (path, base) in shown {
            guard let source = ([path] + path.ancestors).first(where: { targets[$0] != nil }),
                let target = targets[source]
            else { continue }
            try rekey(base, to: path.moved(from: source, to: target))
        }
        for move in done {
            ledger.landmarks.follow(move)
            findings.absentMounts = Set(
                findings.absentMounts.map {
                    $0.isInside(move.source) ? $0.moved(from: move.source, to: move.target) : $0
                })
        }
        // The next scan says what is withheld there now.
        if ledger.keptBack?.held.isEmpty == false { findings.needsScan = true }
        try finishMoves(from: done.map(\.source), to: done.map(\.target))
        return done.map(\.source)
    }

    /// Returns the paths that files have left.
    func moveFiles(_ renames: [Rename]) throws -> [NotePath] {
        let free = try renames.filter {
            try !$0.from.isFolder && !$0.to.isFolder && ledger.bases.get($0.to.path) == nil
        }
        guard !free.isEmpty else { return [] }
        try ledger.commit(Intents())
        var done: [Rename] = []
        for rename in free {
            guard var base = rename.from.old, case .success(let stamp) = try attempt({ try moveFile(rename) }) else {
                continue
            }
            base.stamp = stamp
            base.isTrusted = false
            try rekey(base, to: rename.to.path)
            done.append(rename)
        }
        try finishMoves(from: done.map(\.from.path), to: done.map(\.to.path))
        return done.map(\.from.path)
    }

    /// Removes those of the folders that are empty, and are no notes of their own here. With exclusions, the vault may
    /// have notes in such a folder, and the next scan would take it for one that the user has made.
    func removeIfEmpty(_ folders: Set<NotePath>) throws {
        let removed = try folders.sorted(by: >).filter { path in
            try ledger.bases.get(path) == nil && (try? root.directory(path.parent).removeDirectory(path.name)) != nil
        }
        try flusher.flush(removed, made: [])
    }

    private func canMove(_ move: FolderMoves.Move, skipped: Set<NotePath>) throws -> Bool {
        let (sieve, ends) = (try ruleKeeper.sieve(), [move.source, move.target])
        let fixed = ledger.landmarks.foreign.union(skipped)
        return ends.allSatisfy { end in
            sieve.stop(end, isDirectory: true) == nil && !planner.isOutOfReach(end)
                && !fixed.contains { $0.isAtOrInside(end) }
        }
    }

    private func moveFolder(_ move: FolderMoves.Move) throws {
        let (source, name) = (try root.directory(move.source.parent), move.source.name)
        guard case let status = try source.status(of: name), status.kind == .directory else {
            throw SystemError(ENOTDIR, "move")
        }
        if privacy.losesShelter(move.source, movingTo: move.target) {
            try source.setAccess(of: name, Access(status).forOwnerAlone)
        }
        let target = try root.directory(move.target.parent, creating: true)
        // Where names ignore case, the folder is in its own way.
        if move.source.parent == move.target.parent, name.text.lowercased() == move.target.name.text.lowercased(),
            (try? source.status(of: move.target.name)) != nil, try !source.hasExactly(move.target.name)
        {
            try source.rename(name, over: move.target.name)
            guard try source.hasExactly(move.target.name) else { throw SystemError(ENOTUNIQ, "move") }
        } else {
            try source.move(name, to: move.target.name, in: target)
        }
    }

    /// Gives the file's new stamp, if it can be had.
    private func moveFile(_ rename: Rename) throws -> Stamp? {
        let (source, name) = (try root.directory(rename.from.path.parent), rename.from.path.name)
        let status = try source.status(of: name)
        guard status.isRegular, Stamp(status) == rename.from.old?.stamp else { throw SystemError(ESTALE, "move") }
        // Setting a mode changes the stamp. If the move fails each time, the file must still get to be removed.
        if privacy.losesShelter(rename.from.path, movingTo: rename.to.path),
            Access(status) != Access(status).forOwnerAlone
        {
            try source.setAccess(of: name, Access(status).forOwnerAlone)
        }
        let target = try root.directory(rename.to.path.parent, creating: true)
        try source.move(name, to: rename.to.path.name, in: target)
        let moved = try? target.status(of: rename.to.path.name)
        return moved.flatMap { $0.modified == status.modified && $0.size == status.size ? Stamp($0) : nil }
    }

    private func rekey(_ base: FileBase, to path: NotePath) throws {
        let old = base.note.version.path
        var moved = base
        moved.note.version.rename(to: path)
        try ledger.setBase(old, nil)
        try ledger.setBase(path, moved)
        index.markUnmirrored(old)
        index.markUnmirrored(path)
        if let access = try ledger.privateModes.get(old) { try ledger.privateModes.set(path, access) }
        if findings.withheld.contains(old) { findings.withheld.insert(path) }
    }

    private func finishMoves(from sources: [NotePath], to targets: [NotePath]) throws {
        try flusher.flush(targets, made: targets, hasNewFolders: true)
        try flusher.flush(sources, made: [])
        ledger.intents.set(nil)
        try ledger.commit()
    }
}
