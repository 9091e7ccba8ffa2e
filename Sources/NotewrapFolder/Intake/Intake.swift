import Glibc
import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// From the folder to the vault.
struct Intake {
    /// A sync's way to send large changes while they are read.
    typealias Sealing = (_ size: Int, _ withAttachments: Bool, _ seal: () throws -> Void) throws -> Void

    let root: any FolderDirectory
    let ledger: FolderLedger
    let findings: Findings
    let ruleKeeper: RuleKeeper
    let privacy: Privacy
    let folderPrivacy: FolderPrivacy
    let judge: Judge
    let identifier: Identifier
    let mountKeeper: MountKeeper
    let withholder: Withholder
    let displacedFiles: DisplacedFiles
    let unsentAttachments: UnsentAttachments
    let swapper: Swapper
    let index: NoteIndex
    let contents: ContentStore
    let reconciler: Reconciler
    let brake: Brake
    /// Nil once the vault is connected.
    let localBrake: LocalBrake?
    let records: LocalStore
    let transaction: Transaction
    let errand: Errand
    let environment: Environment
    let pace: Pace?
    let witness: ReadWitness?
    let lookout: Lookout?

    /// - Parameter touchingDisk: False in a dry run, which leaves an interrupted run's files as they are.
    func takeIn(deletions: Mirror.Deletions, touchingDisk: Bool = true, whileSealing: Sealing? = nil) throws {
        let isAdopting = !ledger.knowsFolder
        ruleKeeper.lookAgain()
        findings.beginScan()
        lookout?.beginIntake()
        if isAdopting { try forgetFolder() } else if touchingDisk { try swapper.recoverIntents() }
        var scan = try look(recallingNames: true)
        if touchingDisk,
            try [displacedFiles.clearLeftovers(scan.leftovers), mountKeeper.removeRemnants(in: scan)].contains(true)
        {
            scan = try look(recallingNames: true)
        }
        try withholder.takeBack(touchingDisk: touchingDisk)
        var differences = try compare(scan)
        try makeSure(of: &differences, scan: &scan)
        try mountKeeper.forgetOtherDisks(differences, scan: scan)
        if !findings.doubtfulMounts.isEmpty { differences = try compare(scan) }
        report(scan)
        lookAgainForMissing(&differences)
        try withholder.withhold(from: &differences, scan: scan)
        leaveGrowingFiles(&differences)

        var edits: [Edit] = []
        // What goes up early is wasted if the brake stops this sync, or if a file is still being written.
        let now = environment.clock.now
        let isSure =
            differences.missing.isEmpty && findings.withheld.isEmpty
            && differences.large.allSatisfy { min($0.stamp.changed, $0.stamp.modified) / 1_000_000 < now - 2000 }
        let hasNewLargeFiles = try isSure && whileSealing != nil && areNew(differences.large.map(\.stamp.size))
        var readings: [FreshFile] = []
        func readChanged() throws { readings = try read(differences.changed, unsure: &differences.unsure) }
        try environment.progress.measuring(.reading, total: differences.changedBytes) {
            try transaction.pausing {
                guard isSure, let whileSealing else { return try readChanged() }
                try whileSealing(differences.changedBytes, hasNewLargeFiles, readChanged)
            }
        }
        settleMissing(&differences, readings: readings, scan: scan)
        edits.reserveCapacity(readings.count + differences.missing.count + differences.newFolders.count)
        let fresh = try rebase(readings, missing: &differences.missing, edits: &edits)
        try identifier.identify(fresh, missing: differences.missing, isAdopting: isAdopting, edits: &edits)
        edits += try differences.newFolders.flatMap(adoptFolder)
        try folderPrivacy.followMoves(in: &edits, scan: scan)

        try localBrake?.check(&edits, deletions: deletions, touchingDisk: touchingDisk)
        try reconciler.reconcile(edits)
        let flags = try folderPrivacy.edits(in: scan)
        try reconciler.reconcile(flags)
        try identifier.excludedNotes.informBrake()
        switch deletions {
        case .brake: try brake.check()
        case .allow: try brake.release()
        case .hold: break
        }
        if !findings.absentMounts.isEmpty { differences.unsure = .all }
        for page in scan.digests.indices {
            ledger.state.digests[page] = differences.unsure[page] ? 0 : scan.digests[page]
        }
        try ledger.commit(durable: !edits.isEmpty || !flags.isEmpty || (isAdopting && !readings.isEmpty))
        lookout?.finishIntake()
    }

    /// Judges the files that have a base, and returns the others.
    private func rebase(_ readings: [FreshFile], missing: inout [FileBase], edits: inout [Edit]) throws -> [FreshFile] {
        guard try ledger.bases.usedPages() != .none else { return readings }
        lazy var stamps = Dictionary(readings.map { ($0.path, $0.reading.stamp) }) { first, _ in first }
        return try readings.filter { path, reading in
            guard let base = try ledger.bases.get(path), !base.isFolder else { return true }
            guard let place = try identifier.newPlace(of: base, replacedBy: reading, justRead: { stamps[$0] }) else {
                edits += try judge.rebase(path, reading, from: base)
                return false
            }
            try ledger.setBase(path, nil)
            if try ledger.bases.get(place) == nil { missing.append(base) }
            return true
        }
    }

    /// Whether there are any, and no note has one of these sizes.
    private func areNew(_ sizes: [Int]) throws -> Bool {
        let known = Set(sizes)
        return try !known.isEmpty && !index.notes.contains { known.contains($0.version.content.size) }
    }

    /// No note counts as deleted on the strength of what is remembered.
    private func makeSure(of differences: inout Differences, scan: inout Scan) throws {
        let missing = differences.missing.map(\.note.version.path)
        if !scan.isFresh, !missing.isEmpty {
            scan = try look(recallingNames: false, confirming: missing)
            differences = try compare(scan)
            if scan.isFresh || Set(missing).isSuperset(of: differences.missing.map(\.note.version.path)) { return }
        } else if !scan.needsListing(toBeSureOf: missing) {
            return
        }
        lookout?.forget()
        scan = try look(recallingNames: false)
        differences = try compare(scan)
    }

    private func look(recallingNames: Bool, confirming missing: [NotePath] = []) throws -> Scan {
        let lens = Scan.Lens(
            root: root, sieve: try ruleKeeper.sieve(), bases: ledger.bases, index: index,
            cache: ListingCache(records, clock: environment.clock, isTrusting: recallingNames),
            environment: environment, cancellation: errand.cancellation, listener: lookout?.listener)
        var scan = try transaction.pausing {
            try lookout?.look(through: lens, confirming: missing) ?? Scan(through: lens)
        }
        try mountKeeper.noteLandmarks(in: &scan)
        return scan
    }

    private func report(_ scan: Scan) {
        for warning in scan.warnings.sorted() { errand.report.warn(warning) }
        for folder in scan.foreign.sorted() {
            errand.report.warn(
                "\(folder) was skipped: it has a .notewrap marker of its own. If no vault uses it, delete that.",
                about: .leftAlone)
        }
        for failure in scan.failures.sorted() { errand.report.fail(failure) }
        if !scan.failures.isEmpty { errand.report.isFolderUnread = true }
        for path in scan.databases.sorted() {
            guard let directory = try? root.directory(path.parent) else { continue }
            if DatabaseFiles.isLive(path.name, size: 0, in: directory) { findings.waiting.insert(path) }
        }
    }

    private func forgetFolder() throws {
        lookout?.forget()
        try ledger.bases.removeAll()
        ledger.landmarks.flaggedFolders = [:]
        try contents.files.forgetPaths()
        ledger.intents.set(nil)
        let batches = ledger.state.swappedBatches
        ledger.state = FolderState(generation: environment.random.value())
        ledger.state.swappedBatches = batches
        ledger.state.markerGeneration = ledger.marker.generation
        ledger.state.mirrored = ledger.marker.revision
        ledger.knowsFolder = true
        try ruleKeeper.adoptRules()
    }

    private func compare(_ scan: Scan) throws -> Differences {
        let sieve = try ruleKeeper.sieve()
        var differences = Differences()
        let pages = scan.digests.indices.filter { scan.digests[$0] != ledger.state.digests[$0] }
        guard !pages.isEmpty else { return differences }
        let (hasBases, hasPrivate) = (
            try ledger.bases.usedPages() != .none, try ledger.privateModes.usedPages() != .none
        )
        var seen: Set<NotePath> = []
        try scan.forEachFile(unlike: ledger.state.digests) { path, stamp, access in
            let base = try ledger.bases.get(path)
            if hasPrivate || access.isPrivate { try privacy.notePrivacy(of: path, access) }
            if base?.isFolder == false {
                seen.insert(path)
            } else if hasBases {
                differences.strangers.append((path, stamp))
            }
            if base?.isTrusted != true || base?.stamp != stamp || base?.wasIgnored == true {
                differences.changed.append(path)
                differences.changedBytes += min(stamp.size, Content.sizeLimit)
                if stamp.size > Piece.sizeLimit { differences.large.append((path, stamp)) }
            }
        }
        for path in scan.emptyFolders where !ledger.landmarks.remnants.contains(path) {
            if try ledger.bases.get(path)?.isFolder != true { differences.newFolders.append(path) }
        }
        var ignored: [FileBase] = []
        for page in pages {
            for (path, base) in try ledger.bases.rows(onPage: page) where !seen.contains(path) {
                if base.isFolder, scan.folders[path] != nil { continue }
                if scan.isOpaque(path) {
                    differences.unsure[page] = true
                    if !base.wasIgnored, scan.symlinks.contains(where: path.isAtOrInside) {
                        differences.shadowed.append(base)
                    }
                } else if sieve.stop(path, isDirectory: base.isFolder) != nil {
                    ignored.append(base)
                } else if base.wasIgnored {
                    try ledger.setBase(path, nil)
                    index.markUnmirrored(path)
                } else {
                    differences.missing.append(base)
                }
            }
        }
        try unsentAttachments.letGo(of: ignored)
        for base in ignored {
            try ledger.setBase(base.note.version.path, FileBase(note: base.note, stamp: base.stamp, wasIgnored: true))
        }
        differences.changed = differences.changed.sorted(byPath: { $0 })
        differences.newFolders.sort()
        differences.missing.sort { $0.note.version.path < $1.note.version.path }
        return differences
    }

    /// Some editors save by taking the file away and putting a new one in its place.
    private func lookAgainForMissing(_ differences: inout Differences) {
        guard (1...16).contains(differences.missing.count) else { return }
        environment.clock.sleep(milliseconds: 20)
        for base in differences.missing where !base.isFolder {
            let path = base.note.version.path
            guard (try? root.directory(path.parent).status(of: path.name))?.isRegular == true,
                // Where names ignore case, a file that was renamed still answers to its old name.
                (try? root.directory(path.parent).names())?.contains(path.name) == true
            else { continue }
            differences.missing.removeAll { $0.note.version.path == path }
            differences.changed.append(path)
            differences.unsure[ledger.bases.hash(of: path).page] = true
        }
    }

    /// A watcher would otherwise send a download once for each round that it lasts.
    private func leaveGrowingFiles(_ differences: inout Differences) {
        guard let pace else { return }
        let openFiles = OpenFiles(root)
        let growing = pace.growing(among: differences.large, now: environment.clock.now) { path in
            (try? openFiles.hasWriter(root.directory(path.parent).openForReading(path.name))) == true
        }
        guard !growing.isEmpty else { return }
        differences.changed.removeAll(where: growing.contains)
        for (path, stamp) in differences.large where growing.contains(path) {
            differences.changedBytes -= min(stamp.size, Content.sizeLimit)
            differences.unsure[ledger.bases.hash(of: path).page] = true
        }
    }

    /// A file that has moved but could not be read yet is not missing. One that has left a symlink behind is.
    private func settleMissing(_ differences: inout Differences, readings: [FreshFile], scan: Scan) {
        let moves = differences.likelyMoves(of: differences.missing + differences.shadowed)
        guard !moves.isEmpty else { return }
        let read = Set(readings.map(\.path)).union(findings.withheld)
        let unread = Set(moves.filter { !read.contains($0.path) }.map(\.base.note.version.path))
        for path in unread { differences.unsure[ledger.bases.hash(of: path).page] = true }
        differences.missing.removeAll { unread.contains($0.note.version.path) }

        let moved = Set(moves.map(\.base.note.version.path)).subtracting(unread)
        let links = scan.symlinks.filter { link in moved.contains { $0.isInside(link) } }
        differences.missing += differences.shadowed.filter { base in
            let path = base.note.version.path
            return base.isFolder ? links.contains(where: path.isAtOrInside) : moved.contains(path)
        }.sorted(byPath: \.note.version.path)
    }

    private func read(_ paths: [NotePath], unsure: inout PageSet) throws -> [FreshFile] {
        let batches = paths.grouped { $0.parent }.flatMap { $0.elements.batches(limit: 256) }
        let hasBases = try ledger.bases.usedPages() != .none
        let results = try environment.map(
            batches,
            with: {
                try FileReader(
                    contents, environment: environment, cancellation: errand.cancellation, witness: witness,
                    notesAppearance: hasBases)
            },
            finish: { try $0.writer.finish() },
            {
                batch, reader -> [Result<FileReader.Reading, SystemError>] in
                switch try attempt({ try root.directory(batch[0].parent) }) {
                case .success(let directory): try reader.read(batch.map(\.name), in: directory)
                case .failure(let error): batch.map { _ in .failure(error) }
                }
            })
        var files: [FreshFile] = []
        files.reserveCapacity(paths.count)
        for (path, result) in zip(batches.joined(), results.joined()) {
            switch result {
            case .success(let reading):
                files.append((path, reading))
                if reading.isTrusted { continue }
            case .failure(let error) where error.code == ETXTBSY: findings.waiting.insert(path)
            case .failure(let error) where error.code == EBUSY:
                errand.report.warn("\(path) keeps changing, and is left for the next sync.")
            case .failure(let error) where error.code == EFBIG:
                errand.report.fail("\(path) was not synced: it is over the limit of \(Content.sizeLimit >> 30) GiB.")
            case .failure(let error) where error.code == ENOSPC:
                errand.report.fail("\(path) was not synced: the state directory's disk has no room for it.")
            case .failure(let error) where error.code != ENOENT:
                errand.report.fail("\(path) could not be read: \(error.reason).")
            case .failure: break
            }
            if case .failure(let error) = result, error.code != ENOENT { errand.report.isFolderUnread = true }
            unsure[ledger.bases.hash(of: path).page] = true
        }
        return files
    }

    private func adoptFolder(_ path: NotePath) throws -> [Edit] {
        if let known = try index.note(at: path), known.version.kind == .folder {
            try ledger.setBase(path, FileBase(note: known))
            return []
        }
        let version = NoteVersion(path: path, kind: .folder, content: .empty, modified: 0)
        let note = NoteRecord(id: environment.random.value(), version: version)
        try ledger.setBase(path, FileBase(note: note))
        index.markUnmirrored(path)
        return [Edit(id: note.id, base: nil, new: version)]
    }
}
