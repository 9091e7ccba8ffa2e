import Glibc
import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// Takes files out of the folder, and leaves their notes in the vault.
struct Evictor {
    typealias Kept = ExclusionReport.KeptFile

    let ledger: FolderLedger
    let findings: Findings
    let ruleKeeper: RuleKeeper
    let privacy: Privacy
    let planner: StepPlanner
    let swapper: Swapper
    let mover: Mover
    let index: NoteIndex
    let errand: Errand

    /// Divides the files that `wanted` matches into those that can go if the relay has them, and the others. Ignored
    /// files are neither.
    func survey(_ wanted: Exclusions) throws -> (free: [FileBase], kept: [Kept]) {
        var free: [FileBase] = []
        var reasons: [NotePath: ExclusionReport.Reason] = [:]
        for base in try bases(matching: wanted) where !base.isFolder {
            if let reason = try reason(toKeep: base) {
                reasons[base.note.version.path] = reason
            } else {
                free.append(base)
            }
        }
        _ = try planner.blockedByPrograms(free.map(Self.removal))
        for path in findings.withheld where matches(path, isFolder: false, wanted) { reasons[path] = .unsent }
        for path in findings.waiting where matches(path, isFolder: false, wanted) { reasons[path] = .inUse }
        return (free.filter { reasons[$0.note.version.path] == nil }, reasons.map(Kept.init))
    }

    /// Removes the files, and the folders that are empty then. Returns those that turned out to have to stay.
    func remove(_ files: [FileBase], andFoldersIn wanted: Exclusions) throws -> [Kept] {
        let folders = try bases(matching: wanted).filter { try $0.isFolder && reason(toKeep: $0) == nil }
        guard !files.isEmpty || !folders.isEmpty else { return [] }
        // A note may have left its private folder by the time that it is included again.
        for base in try privacy.hasAnything ? files : [] {
            try privacy.noteDeparture(of: base.note.id, from: base.note.version.path)
        }
        // From here on their absence says nothing, whatever happens to the folder after a crash.
        for base in files + folders { try excuse(base, true) }
        try ledger.commit(Intents())
        ledger.intents.set(nil)
        // Only the new marker stops an older copy of the state from taking the files for deleted.
        guard ledger.state.markerGeneration == ledger.state.generation else {
            for base in files + folders { try excuse(base, false) }
            return files.map { Kept(path: $0.note.version.path, reason: .failed) }
        }

        var kept: [Kept] = []
        for (path, error) in try swapper.swapFiles(files.map(Self.removal)) {
            if let base = try ledger.bases.get(path) { try excuse(base, false) }
            kept.append(Kept(path: path, reason: error == nil ? .changed : error?.code == ETXTBSY ? .inUse : .failed))
            if let error, error.code != ETXTBSY { errand.report.fail("\(path) could not be removed: \(error.reason).") }
        }
        kept += try putBackEdited(files)
        for base in folders { try ledger.setBase(base.note.version.path, nil) }
        let paths = (files + folders).map(\.note.version.path)
        for path in paths { index.markUnmirrored(path) }
        try mover.removeIfEmpty(Set(paths.flatMap(\.ancestors) + folders.map(\.note.version.path)))
        try ledger.commit()
        return kept
    }

    private static func removal(of base: FileBase) -> Step { Step(path: base.note.version.path, old: base, new: nil) }

    private func matches(_ path: NotePath, isFolder: Bool, _ wanted: Exclusions) -> Bool {
        wanted.covers(path, isFolder: isFolder) && ledger.exclusions.covers(path, isFolder: isFolder)
    }

    private func bases(matching wanted: Exclusions) throws -> [FileBase] {
        let sieve = try ruleKeeper.sieve()
        return try ledger.bases.all().filter { path, base in
            matches(path, isFolder: base.isFolder, wanted) && sieve.stop(path, isDirectory: base.isFolder) == nil
        }.map(\.value).sorted(byPath: \.note.version.path)
    }

    private func reason(toKeep base: FileBase) throws -> ExclusionReport.Reason? {
        let path = base.note.version.path
        guard !findings.absentMounts.contains(where: path.isAtOrInside) else { return .failed }
        guard try !index.isUnsent(index.resolve(base.note.id)) else { return .unsent }
        guard let note = try index.note(at: path), note.version.matches(base.note.version) else { return .changed }
        return try index.isUnsent(note.id) ? .unsent : nil
    }

    private func excuse(_ base: FileBase, _ isExcused: Bool) throws {
        var marked = base
        marked.wasIgnored = isExcused
        try ledger.setBase(base.note.version.path, marked)
    }

    /// A save at the moment of a file's removal is in the vault now, and has not been sent.
    private func putBackEdited(_ files: [FileBase]) throws -> [Kept] {
        let steps = try files.compactMap { base -> Step? in
            let path = base.note.version.path
            guard try ledger.bases.get(path) == nil, let note = try index.note(at: path), note.version.kind != .folder,
                note.version.content != base.note.version.content
            else { return nil }
            return Step(path: path, old: nil, new: note)
        }
        try privacy.inheritPrivacy(steps)
        for case (let path, let error?) in try swapper.swapFiles(steps) {
            errand.report.fail("\(path) could not be put back: \(error.reason). Its latest text is in the vault.")
        }
        return steps.map { Kept(path: $0.path, reason: .changed) }
    }
}
