import Glibc
import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// What the folder lacks, and which of that can be done now.
struct StepPlanner {
    let root: any FolderDirectory
    let rootTraits: FileSystemTraits
    let probe: DiskProbe
    let ledger: FolderLedger
    let findings: Findings
    let disk: FolderFiles
    let ruleKeeper: RuleKeeper
    let privacy: Privacy
    let excludedNotes: ExcludedNotes
    let index: NoteIndex
    let citations: Citations
    let contentReader: ContentReader
    let errand: Errand

    /// Compares the pages that may differ, and ticks off those that do not.
    func plan() throws -> [Step] {
        let (sieve, wanted) = (try ruleKeeper.sieve(), index.notes)
        let hasDamage = try citations.hasMetDamage
        var steps: [Step] = []
        if try ledger.bases.usedPages() == .none { steps.reserveCapacity(index.noteCount) }
        for page in index.unmirrored.pages { ledger.leftOut.reset(page: page) }
        try index.unmirrored.formIntersection(wanted.usedPages(), or: ledger.bases.usedPages())
        for page in index.unmirrored.pages {
            var found: [Step] = []
            for (path, base) in try ledger.bases.rows(onPage: page)
            where try wanted.get(path).map({ ($0.version.kind == .folder) != base.isFolder }) ?? true {
                guard sieve.stop(path, isDirectory: base.isFolder) == nil, try !isSidecar(path) else { continue }
                found.append(Step(path: path, old: base, new: nil))
            }
            for (path, note) in try wanted.rows(onPage: page) {
                let isFolder = note.version.kind == .folder
                switch sieve.stop(path, isDirectory: isFolder) {
                case .barred: ledger.leftOut.barred[page] += isFolder ? 0 : 1
                case .ignored: ledger.leftOut.ignored[page] += isFolder ? 0 : 1
                case .foreign: break
                case nil where try !isFolder && isSidecar(path): ledger.leftOut.ignored[page] += 1
                case nil where try excludedNotes.contains(note): ledger.leftOut.excluded[page] += isFolder ? 0 : 1
                case nil:
                    if let good = try hasDamage ? citations.lastGood(note) : note, let step = try step(toShow: good) {
                        found.append(step)
                    }
                }
            }
            if found.isEmpty { index.unmirrored[page] = false }
            steps += found
        }
        for note in try excludedNotes.keepingTheirFiles(among: steps) {
            let path = note.version.path
            guard sieve.stop(path, isDirectory: false) == nil, try !isSidecar(path) else { continue }
            let page = wanted.hash(of: path).page
            ledger.leftOut.excluded[page] = max(ledger.leftOut.excluded[page] - 1, 0)
            index.unmirrored[page] = true
            steps.append(Step(path: path, old: nil, new: note))
        }
        steps += try excludedNotes.privateFolders(above: steps).map { Step(path: $0.version.path, old: nil, new: $0) }
        if let place = steps.firstIndex(where: { $0.path == IgnoreFile.path && !$0.isRemoval }),
            try !ruleKeeper.canUseVaultRules()
        {
            errand.report.warn(
                "The vault's \(steps.remove(at: place).path) is too long or is not UTF-8, and is not written here.")
        }
        if !findings.withheld.isEmpty || !findings.absentMounts.isEmpty {
            let away = Set(
                steps.filter { findings.absentMounts.contains(where: $0.path.isAtOrInside) }.compactMap(\.old?.note.id))
            steps.removeAll { isOutOfReach($0.path) || $0.new.map { away.contains($0.id) } == true }
        }
        return steps.sorted(byPath: \.path)
    }

    /// Spares a new folder a second comparison of every note. The plan must have been carried out, and the vault be as it was.
    func tickOff(after steps: [Step]) throws {
        guard findings.withheld.isEmpty, findings.absentMounts.isEmpty, !findings.hasTouchedRules,
            ledger.exclusions.isEmpty, steps.count >= index.noteCount, steps.allSatisfy(\.isCreation),
            try ledger.bases.count() == steps.count,
            try index.note(at: IgnoreFile.path) == nil
        else { return }
        index.unmirrored = .none
    }

    /// A note that was left out as part of a database may be a plain one once that file has gone.
    func reconsiderSidecars(after steps: [Step]) throws {
        for step in steps where DatabaseFiles.mayBeOne(step.old?.note.version.content) {
            for path in DatabaseFiles.dependents(of: step.path.name).map((step.path.parent ?? .root).appending)
            where try index.note(at: path) != nil {
                index.markUnmirrored(path)
            }
        }
    }

    func isOutOfReach(_ path: NotePath) -> Bool {
        findings.withheld.contains(path) || findings.absentMounts.contains(where: path.isAtOrInside)
    }

    /// The paths of the steps that must wait for another program: its file's, and where that note is to go.
    func blockedByPrograms(_ steps: [Step]) throws -> [NotePath] {
        let openFiles = OpenFiles(root)
        // A database must not land beside the log of an earlier one.
        let doubtful = steps.filter {
            !$0.isFolder && (!$0.isCreation || DatabaseFiles.mayBeOne($0.new?.version.content))
        }
        let answers = try disk.inFolders(
            doubtful, path: \.path, tool: {},
            { step, directory, _ in
                guard let directory = try? directory.get() else { return false }
                return step.isCreation
                    ? DatabaseFiles.isLive(step.path.name, size: 0, in: directory)
                    : openFiles.isInUse(step.path.name, in: directory)
            })
        let busy = zip(doubtful, answers).filter(\.1).map(\.0)
        guard !busy.isEmpty else { return [] }
        findings.waiting.formUnion(busy.map(\.path))
        let ids = Set(busy.compactMap(\.old?.note.id))
        return busy.map(\.path) + steps.filter { $0.new.map { ids.contains($0.id) } == true }.map(\.path)
    }

    /// The new paths that have a name in them which their disk cannot hold.
    func blockedByDisk(_ steps: [Step]) throws -> [Miss] {
        guard !rootTraits.isFaithful || !ledger.landmarks.mounts.isEmpty else { return [] }
        let paths = steps.filter(\.isCreation).map(\.path)
        return try paths.grouped { $0.ancestors.first { ledger.landmarks.mounts[$0] != nil } ?? .root }.flatMap {
            top, paths -> [Miss] in
            guard (try? root.directory(top).traits.isFaithful) == false else { return [] }
            func names(in path: NotePath) -> [Bytes] {
                path.bytes.dropFirst(top.bytes.count).split(separator: .slash).map(Bytes.init)
            }
            switch try attempt({ try probe.impossible(among: Set(paths.flatMap(names)), at: top) }) {
            case .success(let impossible):
                return paths.filter { !impossible.isDisjoint(with: names(in: $0)) }.map {
                    ($0, SystemError(EILSEQ, "create"))
                }
            case .failure(let error): return paths.map { ($0, error) }
            }
        }
    }

    /// Nil if the folder shows it already.
    private func step(toShow note: NoteRecord) throws -> Step? {
        let path = note.version.path
        let base = try ledger.bases.get(path).flatMap { $0.isFolder == (note.version.kind == .folder) ? $0 : nil }
        guard var same = base, same.note.version.matches(note.version) else {
            return Step(path: path, old: base, new: note)
        }
        if note.version.isPrivate, same.stamp?.isPrivate == false, probe.keepsModes(in: path.parent) {
            return Step(path: path, old: base, new: note)
        }
        if same.note.id != note.id, note.version.kind != .folder, try privacy.hasAnything {
            // The note that the file has turned out to be may have been private elsewhere.
            return Step(path: path, old: base, new: note)
        }
        if same.note != note {
            same.note = note
            try ledger.setBase(path, same)
        }
        return nil
    }

    /// Whether it is part of a database, going by the vault or by the folder.
    private func isSidecar(_ path: NotePath) throws -> Bool {
        guard DatabaseFiles.owner(of: path.bytes) != nil else { return false }
        return try DatabaseFiles.isSidecar(path.bytes) { path in
            try index.note(at: NotePath(bytes: path)).flatMap {
                $0.version.kind == .folder
                    ? nil
                    : try disk.inbox.downloads[$0.version.content]?.start[...]
                        ?? contentReader.start(of: $0.version.content)
            }.map { Bytes($0.prefix(Appearance.databaseHeader.count)) }
        } || (try? DatabaseFiles.isSidecar(path.name, in: root.directory(path.parent))) == true
    }
}
