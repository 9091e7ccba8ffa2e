import Glibc
import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// Changing files so that a crash, a full disk or a save at the same moment loses nothing.
///
/// 1. Write temporary files, and flush them.
/// 2. Store the intents. From here on, the temporary files show how far the work got.
/// 3. Swap each file in, which leaves the file that it displaced under the temporary name. Flush.
/// 4. Take in any displaced file that had changed, advance the bases and drop the intents, in one commit.
/// 5. Delete the temporary files.
struct Swapper {
    private struct Swap {
        /// The name under which the old file now is.
        var displaced: Bytes?
        var isPlaced: Bool = false
        /// Of the new file, if it is known to be the one that was written.
        var stamp: Stamp?
        var error: SystemError?
    }

    let root: any FolderDirectory
    let ledger: FolderLedger
    let findings: Findings
    let flusher: Flusher
    let disk: FolderFiles
    let displacedFiles: DisplacedFiles
    let stager: Stager
    let contents: ContentStore
    let reconciler: Reconciler
    let transaction: Transaction
    let environment: Environment
    let witness: ReadWitness?

    func swapFiles(_ steps: [Step]) throws -> [Miss] {
        guard !steps.isEmpty else { return [] }
        let prefix = disk.temporaryPrefix()
        let all = steps.enumerated().map {
            (Intent(path: $1.path, temporary: prefix + Bytes("\($0)".utf8), new: $1.new), $1)
        }

        let isFew = Flusher.isFew(steps.count)
        let prepared = try transaction.pausing {
            try disk.inFolders(
                all, path: \.0.path, creating: steps[0].new != nil, tool: { ContentReader(contents) },
                {
                    item, directory, reader in
                    try attempt { try prepare(item.0, for: item.1, in: directory.get(), reader, flush: isFew) }
                })
        }
        var misses: [Miss] = []
        var ready: [(intent: Intent, old: FileBase?)] = []
        for ((intent, step), result) in zip(all, prepared) {
            switch result {
            case .success(true): ready.append((intent, step.old))
            case .success(false): misses.append((intent.path, nil))
            case .failure(let error) where intent.new == nil && [ENOENT, ENOTDIR].contains(error.code):
                try ledger.setBase(intent.path, nil)
            case .failure(let error): misses.append((intent.path, error))
            }
        }
        guard !ready.isEmpty else { return misses }
        if steps[0].new != nil {
            let made = ready.map { ($0.intent.path.parent ?? .root).appending($0.intent.temporary) }
            try transaction.pausing { try flusher.flush(steps.map(\.path), made: made) }
        }

        if steps.contains(where: { $0.old != nil }) {
            ledger.state.swappedBatches = ledger.state.swappedBatches.suffix(15) + [prefix]
        }
        try ledger.commit(Intents(files: ready.map(\.intent)))

        let openFiles = OpenFiles(root)
        let swaps = try transaction.pausing {
            try disk.inFolders(
                ready, path: \.intent.path, tool: {},
                { item, directory, _ in
                    var swap = Swap()
                    if case .failure(let error) = try attempt({
                        let directory = try directory.get()
                        if item.old != nil, openFiles.isInUse(item.intent.path.name, in: directory) {
                            throw SystemError(ETXTBSY, "replace")
                        }
                        try perform(item.intent, replacing: item.old != nil, in: directory, &swap)
                    }) {
                        swap.error = error
                    }
                    return swap
                })
        }
        try conclude(ready.map(\.intent), swaps)
        for ((intent, _), swap) in zip(ready, swaps) {
            if let error = swap.error {
                misses.append((intent.path, [EEXIST, ENOENT].contains(error.code) ? nil : error))
            }
        }
        return misses
    }

    /// Finishes the bookkeeping of a run that was cut short. It swaps nothing more.
    func recoverIntents() throws {
        guard let stored = try ledger.intents.get() else { return }
        try stager.recover(stored.folders)
        let pending = stored.files
        let swaps = try pending.map { intent -> Swap in
            guard let directory = try unless(ENOENT, ENOTDIR, do: { try root.directory(intent.path.parent) }) else {
                return Swap()
            }
            func exists(_ name: Bytes) throws -> Bool { try unless(ENOENT) { try directory.status(of: name) } != nil }
            let isWaiting = try exists(intent.temporary)
            guard let new = intent.new else { return Swap(displaced: isWaiting ? intent.temporary : nil) }
            let isPlaced = try !isWaiting && exists(intent.path.name)
            guard try ledger.bases.get(intent.path) != nil else { return Swap(isPlaced: isPlaced) }
            if try exists(intent.aside) { return Swap(displaced: intent.aside, isPlaced: isPlaced) }
            guard isWaiting,
                try !directory.status(of: intent.temporary).isRegular
                    || directory.content(of: intent.temporary) != new.version.content
            else { return Swap() }
            return Swap(displaced: intent.temporary, isPlaced: true)
        }
        try conclude(pending, swaps)
    }

    /// Returns false if the file is no longer what the scan saw.
    private func prepare(
        _ intent: Intent, for step: Step, in directory: any FolderDirectory, _ reader: ContentReader, flush: Bool
    ) throws -> Bool {
        var file = NewFile(access: step.access, isFlushed: flush)
        if let old = step.old {
            let found =
                try intent.new == nil
                ? directory.status(of: intent.path.name) : unless(ENOENT) { try directory.status(of: intent.path.name) }
            guard let found else { return false }
            guard found.isRegular || found.kind == .directory else { throw SystemError(EEXIST, "replace") }
            guard Stamp(found) == old.stamp else { return false }
            file.access =
                step.access?.narrowed(to: directory.portable(Access(found), of: intent.path.name)) ?? Access(found)
            if step.endsPrivacy { file.access = nil }
            // Another note's access list is not this one's.
            file.model = step.access == nil ? intent.path.name : nil
            file.accessed = StaleSave.unreadTime(at: environment.clock.now)
        }
        if let version = intent.new?.version {
            try disk.write(version, as: intent.temporary, in: directory, reader, file)
            if let witness, step.old != nil, version.content.size <= StaleSave.sizeLimit {
                witness.watch(try directory.openForReading(intent.temporary))
            }
        }
        return true
    }

    private func perform(_ intent: Intent, replacing: Bool, in directory: any FolderDirectory, _ swap: inout Swap)
        throws
    {
        let name = intent.path.name
        guard let version = intent.new?.version else {
            try directory.rename(name, to: intent.temporary)
            swap.displaced = intent.temporary
            return
        }
        if replacing, try directory.exchange(intent.temporary, with: name) {
            swap.displaced = intent.temporary
        } else {
            if replacing {
                try directory.rename(name, to: intent.aside)
                swap.displaced = intent.aside
            }
            do {
                try directory.rename(intent.temporary, to: name)
            } catch let error as SystemError where error.code == EEXIST {
                guard try directory.hasExactly(name) else { throw SystemError(ENOTUNIQ, "create") }
                // A new file is merged by the next scan. A symlink or a folder will still be in the way.
                throw try directory.status(of: name).isRegular ? error : SystemError(EBUSY, "replace")
            } catch let error as SystemError where error.code == ENOENT {
                // That is also how some file systems refuse a name.
                _ = try directory.status(of: intent.temporary)
                throw SystemError(EILSEQ, "create")
            }
        }
        swap.isPlaced = true
        if let status = try? directory.status(of: name), status.modified == version.modifiedNanoseconds,
            status.size == version.content.size
        {
            swap.stamp = Stamp(status)
        }
    }

    private func conclude(_ batch: [Intent], _ swaps: [Swap]) throws {
        let placed = zip(batch, swaps).filter(\.1.isPlaced).map(\.0.path)
        try transaction.pausing { try flusher.flush(batch.map(\.path), made: placed) }
        let displaced = zip(batch, swaps).compactMap { intent, swap in
            swap.displaced.map { (path: intent.path, name: $0) }
        }
        let swapped = zip(batch, swaps).lazy.filter { $1.isPlaced || $1.displaced != nil }.map { intent, swap in
            (intent.path, swap.isPlaced ? intent.new?.version.content : nil)
        }
        let (edits, replaced) = try displacedFiles.takeInDisplaced(
            displaced, swapped: displaced.isEmpty ? [:] : Dictionary(swapped) { $1 })
        for (intent, swap) in zip(batch, swaps) where swap.isPlaced || swap.displaced != nil {
            // A rewrite within a tick of the swap could keep the stamp, so the next scan reads the file again.
            var base = (swap.isPlaced ? intent.new : nil).map { FileBase(note: $0, stamp: swap.stamp) }
            if let old = replaced[intent.path], old.id == base?.note.id { base?.earlier = old.text }
            try ledger.setBase(intent.path, base)
        }
        try reconciler.reconcile(edits)
        if !edits.isEmpty { findings.needsScan = true }
        ledger.intents.set(nil)
        try ledger.commit()

        let leftovers = zip(batch, swaps).flatMap { intent, swap in
            ((swap.isPlaced ? [] : [intent.temporary]) + (swap.displaced.map { [$0] } ?? [])).map {
                (path: intent.path, name: $0)
            }
        }
        _ = try disk.inFolders(
            leftovers, path: \.path, tool: {},
            { item, directory, _ in
                (try? directory.get().remove(item.name)) != nil
            })
    }
}
