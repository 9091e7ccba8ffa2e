import Glibc
import Notewrap
import NotewrapProtocol
import NotewrapSupport
import NotewrapSystem

/// From the vault to the folder, in an order that frees each name before it is needed.
extension Mirror {
    private static let batchBytes: Int = 256 << 20
    /// Each batch rewrites all the bases, so a vault's worth of small files must not make many.
    private static let batchFiles: Int = 1_000_000

    /// Returns false if the folder must be taken in again: a file changed meanwhile, or the ignore rules did.
    func writeOut() throws -> Bool {
        var isSettled = true
        var skipped: Set<NotePath> = []
        // A displaced edit is merged into the vault, and that result is written in the next pass.
        for _ in 0..<4 where replica.state.unmirrored != .none && !hasTouchedRules {
            guard areMountsInPlace else { return false }
            let steps = try plan(without: skipped)
            guard !steps.isEmpty else {
                try commit(durable: false)
                break
            }
            for (path, error) in try carryOut(steps, skipped: &skipped) {
                skipped.insert(path)
                if error?.code == ETXTBSY {
                    waiting.insert(path)
                } else if let error {
                    replica.report.fail("\(path) could not be written: \(Self.reason(error)).")
                    replica.report.isFolderBehind = true
                } else {
                    isSettled = false
                }
            }
            if needsScan { (isSettled, needsScan) = (false, false) }
        }
        if replica.state.unmirrored == .none, state.mirrored.sequence != replica.state.applied,
            let hash = try replica.log.hash(at: replica.state.applied)
        {
            state.mirrored = Position(sequence: replica.state.applied, hash: hash)
        }
        return isSettled && !hasTouchedRules
    }

    private func plan(without skipped: Set<NotePath>) throws -> [Step] {
        var steps = try plan()
        if !skipped.isEmpty { steps.removeAll { skipped.contains($0.path) } }
        try inheritPrivacy(steps)
        return steps
    }

    private func carryOut(_ planned: [Step], skipped: inout Set<NotePath>) throws -> [Miss] {
        var misses = try blockedByDisk(planned)
        let blocked = try blockedByPrograms(planned) + misses.map(\.path)
        skipped.formUnion(blocked)
        var steps = blocked.isEmpty ? planned : planned.filter { !skipped.contains($0.path) }
        var vacated: [NotePath] = []

        if case let renames = Self.renames(among: planned), !renames.isEmpty {
            // Deletions come first, or a crash would leave them looking like files that the user has moved.
            let moving = Set(renames.map(\.from.path))
            let deletions = steps.filter { $0.new == nil && !$0.isFolder && !moving.contains($0.path) }
            misses += try swapFiles(deletions)
            skipped.formUnion(misses.map(\.path))
            vacated = deletions.map(\.path) + (try moveFolders(renames, skipped: &skipped))
            steps = try plan(without: skipped)
            try makePrivateFolders(for: steps)
            vacated += try moveFiles(Self.renames(among: steps))
            steps = try plan(without: skipped)
        }
        if planned.contains(where: { $0.path == IgnoreFile.path && !skipped.contains($0.path) }) {
            hasTouchedRules = true
        }

        let removals = steps.filter { $0.new == nil }
        misses += try swapFiles(removals.filter { !$0.isFolder })
        try removeFolders(removals.filter(\.isFolder), andThoseAbove: vacated + removals.map(\.path))
        // A path that changes from file to folder or back waits until what was there is gone.
        try steps.removeAll { try $0.new == nil || ($0.old == nil && bases.get($0.path) != nil) }
        try makePrivateFolders(for: steps)
        misses += try makeFolders(steps.filter(\.isFolder))
        steps.removeAll(where: \.isFolder)
        let total = steps.reduce(0) { $0 + ($1.new?.version.content.size ?? 0) }
        try replica.environment.progress.measuring(.writing, total: total) {
            for batch in steps.batches(limit: Self.batchBytes, cost: Self.cost) {
                misses += try swapFiles(stageFolders(for: batch))
            }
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
        var (made, misses): ([NotePath], [Miss]) = ([], [])
        for step in steps {
            switch try attempt({ try root.directory(step.path, creating: true) }) {
            case .success:
                try setBase(step.path, step.new.map { FileBase(note: $0) })
                made.append(step.path)
            case .failure(let error): misses.append((step.path, error))
            }
        }
        try flush(steps.map(\.path), made: made, hasNewFolders: true)
        try commit()
        return misses
    }

    /// Removes folders that the vault no longer has. One that still holds anything stays until it does not.
    private func removeFolders(_ steps: [Step], andThoseAbove vacated: [NotePath]) throws {
        let above = Set(vacated.compactMap(\.parent)).flatMap { [$0] + $0.ancestors }
        var removed: [NotePath] = []
        for path in Set(steps.map(\.path) + above).sorted(by: >) {
            guard try !replica.index.hasChildren(path), try replica.index.note(at: path)?.version.kind != .folder else {
                continue
            }
            switch try attempt({ try root.directory(path.parent).removeDirectory(path.name) }) {
            case .success: removed.append(path)
            case .failure(let error): if error.code == ENOTEMPTY { landmarks.remnants.insert(path) }
            }
        }
        try flush(removed, made: [])
        for step in steps { try setBase(step.path, nil) }
        if !steps.isEmpty { try commit() }
    }
}
