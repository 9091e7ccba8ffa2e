import Glibc
import NotewrapProtocol
import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// From the vault to the folder, in an order that frees each name before it is needed.
struct Outflow {
    private static let batchBytes: Int = 256 << 20
    /// Each batch rewrites all the bases, so a vault's worth of small files must not make many.
    private static let batchFiles: Int = 1_000_000

    let root: any FolderDirectory
    let ledger: FolderLedger
    let findings: Findings
    let flusher: Flusher
    let privacy: Privacy
    let mountKeeper: MountKeeper
    let stager: Stager
    let swapper: Swapper
    let planner: StepPlanner
    let mover: Mover
    let supply: AttachmentSupply
    let index: NoteIndex
    let history: History
    let log: VerifiedLog
    let transaction: Transaction
    let errand: Errand
    let environment: Environment

    /// Returns false if the folder must be taken in again: a file changed meanwhile, or the ignore rules did.
    func writeOut() throws -> Bool {
        var isSettled = true
        var skipped: Set<NotePath> = []
        supply.inbox.wishes = []
        // A displaced edit is merged into the vault, and that result is written in the next pass.
        for _ in 0..<4 where index.unmirrored != .none && !findings.hasTouchedRules {
            guard mountKeeper.areMountsInPlace else { return false }
            let steps = try plan(without: skipped)
            guard !steps.isEmpty else {
                try ledger.commit(durable: false)
                break
            }
            let before = (transaction.reloads, index.changeCount)
            for (path, error) in try carryOut(steps, skipped: &skipped) {
                skipped.insert(path)
                if error?.code == ETXTBSY {
                    findings.waiting.insert(path)
                } else if error?.code == ESTALE {
                    if let content = try index.note(at: path)?.version.content { supply.inbox.noteStale(content) }
                    isSettled = false
                } else if let error {
                    errand.report.fail("\(path) could not be written: \(Self.reason(error)).")
                    errand.report.isFolderBehind = true
                } else {
                    isSettled = false
                }
            }
            if skipped.isEmpty, before == (transaction.reloads, index.changeCount) { try planner.tickOff(after: steps) }
            try planner.reconsiderSidecars(after: steps)
            if exchange(&findings.needsScan, with: false) { isSettled = false }
        }
        if index.unmirrored == .none, ledger.state.mirrored.sequence != history.coverage.applied,
            let hash = try log.entries.hash(at: history.coverage.applied)
        {
            ledger.state.mirrored = Position(sequence: history.coverage.applied, hash: hash)
        }
        return isSettled && !findings.hasTouchedRules
    }

    private func plan(without skipped: Set<NotePath>) throws -> [Step] {
        var steps = try planner.plan()
        if !skipped.isEmpty { steps.removeAll { skipped.contains($0.path) } }
        try privacy.inheritPrivacy(steps)
        return steps
    }

    private func carryOut(_ planned: [Step], skipped: inout Set<NotePath>) throws -> [Miss] {
        var misses = try planner.blockedByDisk(planned)
        let blocked = try planner.blockedByPrograms(planned) + misses.map(\.path)
        skipped.formUnion(blocked)
        var steps = blocked.isEmpty ? planned : planned.filter { !skipped.contains($0.path) }
        var vacated: [NotePath] = []

        if case let renames = Mover.renames(among: planned), !renames.isEmpty {
            // Deletions come first, or a crash would leave them looking like files that the user has moved.
            let moving = Set(renames.map(\.from.path))
            let deletions = steps.filter { $0.isRemoval && !$0.isFolder && !moving.contains($0.path) }
            misses += try swapper.swapFiles(deletions)
            skipped.formUnion(misses.map(\.path))
            vacated = deletions.map(\.path) + (try mover.moveFolders(renames, skipped: &skipped))
            steps = try plan(without: skipped)
            try privacy.makePrivateFolders(for: steps)
            vacated += try mover.moveFiles(Mover.renames(among: steps))
            steps = try plan(without: skipped)
        }
        if planned.contains(where: { $0.path == IgnoreFile.path && !skipped.contains($0.path) }) {
            findings.hasTouchedRules = true
        }

        let removals = steps.filter(\.isRemoval)
        misses += try swapper.swapFiles(removals.filter { !$0.isFolder })
        try removeFolders(removals.filter(\.isFolder), andThoseAbove: vacated + removals.map(\.path))
        // A path that changes from file to folder or back waits until what was there is gone.
        try steps.removeAll { try $0.isRemoval || ($0.isCreation && ledger.bases.get($0.path) != nil) }
        misses += try supply.holdBack(from: &steps, skipped: &skipped)
        try privacy.makePrivateFolders(for: steps)
        misses += try makeFolders(steps.filter(\.isFolder))
        steps.removeAll(where: \.isFolder)
        let total = steps.reduce(0) { $0 + ($1.new?.version.content.size ?? 0) }
        try environment.progress.measuring(.writing, total: total) {
            for batch in steps.batches(limit: Self.batchBytes, cost: Self.cost) {
                misses += try swapper.swapFiles(stager.stageFolders(for: batch))
            }
        }
        if !ledger.exclusions.isEmpty {
            try mover.removeIfEmpty(Set((vacated + removals.map(\.path)).flatMap(\.ancestors)))
        }
        return misses
    }

    private static func cost(_ step: Step) -> Int { max(step.new?.version.content.size ?? 0, batchBytes / batchFiles) }

    private static func reason(_ error: SystemError) -> String {
        switch error.code {
        case EILSEQ: "this disk cannot hold that name. It stays in the vault; rename it to get it here"
        case ENOTUNIQ:
            "this disk takes its name for another that is there. It stays in the vault; rename one to get both here"
        default: error.reason
        }
    }

    private func makeFolders(_ steps: [Step]) throws -> [Miss] {
        guard !steps.isEmpty else { return [] }
        var made: [NotePath] = []
        var misses: [Miss] = []
        for step in steps {
            switch try attempt({ try privacy.makeFolder(for: step) }) {
            case .success:
                try ledger.setBase(step.path, step.new.map { FileBase(note: $0) })
                made.append(step.path)
            case .failure(let error): misses.append((step.path, error))
            }
        }
        try flusher.flush(steps.map(\.path), made: made, hasNewFolders: true)
        try ledger.commit()
        return misses
    }

    /// Removes folders that the vault no longer has. One that still holds anything stays until it does not.
    private func removeFolders(_ steps: [Step], andThoseAbove vacated: [NotePath]) throws {
        let above = Set(vacated.compactMap(\.parent)).flatMap { [$0] + $0.ancestors }
        var removed: [NotePath] = []
        for path in Set(steps.map(\.path) + above).sorted(by: >) {
            guard try !index.hasChildren(path), try index.note(at: path)?.version.kind != .folder else {
                continue
            }
            switch try attempt({ try root.directory(path.parent).removeDirectory(path.name) }) {
            case .success: removed.append(path)
            case .failure(let error): if error.code == ENOTEMPTY { ledger.landmarks.remnants.insert(path) }
            }
        }
        try flusher.flush(removed, made: [])
        for step in steps { try ledger.setBase(step.path, nil) }
        if !steps.isEmpty { try ledger.commit() }
    }
}
