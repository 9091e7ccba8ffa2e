import Glibc
import Notewrap
import NotewrapProtocol
import NotewrapSupport
import NotewrapSystem

/// From the vault to the folder: what to do, and in which order.
extension Mirror {
    /// A path at which the folder does not show what the vault has. A first sync sorts and passes on one for each note,
    /// which costs less with a reference.
    package final class Step {
        package let path: NotePath
        let old: FileBase?
        /// Nil to remove what is there.
        package let new: NoteRecord?

        init(path: NotePath, old: FileBase?, new: NoteRecord?) { (self.path, self.old, self.new) = (path, old, new) }

        package var isFolder: Bool { (new ?? old?.note)?.version.kind == .folder }
    }

    private static let batchBytes: Int = 256 << 20
    /// Each batch rewrites all the bases, so a vault's worth of small files must not make many.
    private static let batchFiles: Int = 1_000_000

    /// Returns false if the folder must be taken in again: a file changed meanwhile, or the ignore rules did.
    func writeOut() throws -> Bool {
        var isSettled = true
        var skipped: Set<NotePath> = []
        // A displaced edit is merged into the vault, and that result is written in the next pass.
        for _ in 0..<4 where replica.state.unmirrored != .none {
            var steps = try plan()
            if !skipped.isEmpty { steps.removeAll { skipped.contains($0.path) } }
            guard !steps.isEmpty else {
                try commit(durable: false)
                break
            }
            if steps.contains(where: { $0.path == IgnoreRules.fileName }) { isSettled = false }
            let removals = steps.filter { $0.new == nil }

            var misses = try swapFiles(removals.filter { !$0.isFolder })
            try removeFolders(removals.filter(\.isFolder), andThoseEmptiedBy: removals)
            // A path that changes from file to folder or back waits until what was there is gone.
            try steps.removeAll { try $0.new == nil || ($0.old == nil && bases.get($0.path) != nil) }
            misses += try makeFolders(steps.filter(\.isFolder))
            steps.removeAll(where: \.isFolder)
            try replica.environment.progress.measuring(
                .writing, total: steps.reduce(0) { $0 + ($1.new?.version.content.size ?? 0) }
            ) {
                for batch in steps.batches(limit: Self.batchBytes, cost: Self.cost) {
                    misses += try swapFiles(stageFolders(for: batch))
                }
            }

            for (path, error) in misses {
                skipped.insert(path)
                if let error {
                    replica.report.fail("\(path) could not be written: \(error.reason).")
                    replica.report.isFolderBehind = true
                } else {
                    isSettled = false
                }
            }
            if hasDisplacedEdits { (isSettled, hasDisplacedEdits) = (false, false) }
        }
        if replica.state.unmirrored == .none, state.mirrored.sequence != replica.state.applied,
            let hash = try replica.log.hash(at: replica.state.applied)
        {
            state.mirrored = Position(sequence: replica.state.applied, hash: hash)
        }
        return isSettled
    }

    /// Compares the pages that may differ, and ticks off those that do not.
    package func plan() throws -> [Step] {
        let (rules, wanted) = (try ignoreRules(), replica.index.notes)
        var steps: [Step] = []
        if try bases.usedPages() == .none { steps.reserveCapacity(replica.state.noteCount) }
        try replica.state.unmirrored.formIntersection(wanted.usedPages(), or: bases.usedPages())
        for page in replica.state.unmirrored.pages {
            var found: [Step] = []
            for (path, base) in try bases.rows(onPage: page)
            where try wanted.get(path).map({ ($0.version.kind == .folder) != base.isFolder }) ?? true {
                found.append(Step(path: path, old: base, new: nil))
            }
            for (path, note) in try wanted.rows(onPage: page) {
                let base = try bases.get(path).flatMap { $0.isFolder == (note.version.kind == .folder) ? $0 : nil }
                guard var same = base, same.note.version.matches(note.version) else {
                    found.append(Step(path: path, old: base, new: note))
                    continue
                }
                guard same.note != note else { continue }
                same.note = note
                try setBase(path, same)
            }
            found.removeAll { rules.ignores($0.path, isDirectory: $0.isFolder) }
            if found.isEmpty { replica.state.unmirrored[page] = false }
            // Once written, such rules would stop every later sync, and so keep out their own correction.
            if let place = found.firstIndex(where: { $0.path == IgnoreRules.fileName && $0.new != nil }),
                try vaultRules() == nil
            {
                replica.report.warn(
                    "The vault's \(found.remove(at: place).path) is too long or is not text, and is not used.")
            }
            steps += found
        }
        return steps.sorted(byPath: \.path)
    }

    private static func cost(_ step: Step) -> Int { max(step.new?.version.content.size ?? 0, batchBytes / batchFiles) }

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
        try flush(steps.map(\.path), made: made)
        try commit()
        return misses
    }

    /// Removes folders that the vault no longer has. One that still holds anything stays.
    private func removeFolders(_ steps: [Step], andThoseEmptiedBy removals: [Step]) throws {
        let above = Set(removals.compactMap(\.path.parent)).flatMap { sequence(first: $0, next: \.parent) }
        var removed: [NotePath] = []
        for path in Set(steps.map(\.path) + above).sorted(by: >) {
            guard try !replica.index.hasChildren(path), try replica.index.note(at: path)?.version.kind != .folder else {
                continue
            }
            if (try? root.directory(path.parent).removeDirectory(path.name)) != nil { removed.append(path) }
        }
        try flush(removed, made: [])
        for step in steps { try setBase(step.path, nil) }
        if !steps.isEmpty { try commit() }
    }
}
