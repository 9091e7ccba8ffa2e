import Glibc
import Notewrap
import NotewrapSupport
import NotewrapSystem

/// From the folder to the vault.
extension Mirror {
    /// What to do when so many files are missing that it may be an accident.
    package enum Deletions: Sendable {
        /// Throw, and take in nothing.
        case brake
        case allow
        /// Take the deletions in, but leave the brake on for when they are sent.
        case hold
    }

    typealias FreshFile = (path: NotePath, reading: FileReader.Reading)

    /// How the scan differs from the bases.
    private struct Differences {
        var changed: [NotePath] = []
        var changedBytes: Int = 0
        /// The latest change time of the files that need several blobs, in nanoseconds.
        var largeFilesChanged: Int64?
        var newFolders: [NotePath] = []
        var missing: [FileBase] = []
        /// Pages that will still need a close look next time.
        var unsure: PageSet = .none
    }

    /// - Parameter touchingDisk: False in a dry run, which leaves an interrupted run's files as they are.
    /// - Parameter isSyncing: A push follows, so large changes may start on their way while they are read.
    package func takeIn(deletions: Deletions, touchingDisk: Bool = true, isSyncing: Bool = false) throws {
        let isAdopting = !knowsFolder
        if isAdopting { try forgetFolder() } else if touchingDisk { try recoverIntents() }
        let rules = try ignoreRules()
        if rules.digest != state.rules {
            (state.rules, state.digests, replica.state.unmirrored) = (rules.digest, state.digests.map { _ in 0 }, .all)
        }
        func look(recallingNames: Bool) throws -> Scan {
            try Scan(root, rules: rules, seed: bases.seed, replica: replica, recallingNames: recallingNames)
        }
        var scan = try look(recallingNames: true)
        if touchingDisk, try clearLeftovers(scan.leftovers) { scan = try look(recallingNames: true) }
        var differences = try compare(scan, rules: rules)
        if scan.needsListing(toBeSureOf: differences.missing.map(\.note.version.path)) {
            scan = try look(recallingNames: false)
            differences = try compare(scan, rules: rules)
        }
        folders = Array(scan.folders.keys)
        for warning in scan.warnings.sorted() { replica.report.warn(warning) }
        for failure in scan.failures.sorted() { replica.report.fail(failure) }
        if !scan.failures.isEmpty { replica.report.isFolderUnread = true }

        lookAgainForMissing(&differences)
        var (edits, fresh): ([Edit], [FreshFile]) = ([], [])
        // What goes up early is wasted if the brake stops this sync, or if a file is still being written.
        let isSure =
            isSyncing && differences.missing.isEmpty
            && differences.largeFilesChanged.map { $0 / 1_000_000 < replica.environment.clock.now - 2000 } != false
        let readings = try replica.environment.progress.measuring(.reading, total: differences.changedBytes) {
            try replica.uploadingDrafts(of: isSure ? differences.changedBytes : 0) {
                try read(differences.changed, unsure: &differences.unsure)
            }
        }
        lazy var stamps = Dictionary(readings.map { ($0.path, $0.reading.stamp) }) { first, _ in first }
        fresh.reserveCapacity(readings.count)
        edits.reserveCapacity(readings.count + differences.missing.count + differences.newFolders.count)
        for (path, reading) in readings {
            guard let base = try bases.get(path), !base.isFolder else {
                fresh.append((path, reading))
                continue
            }
            if let place = try newPlace(of: base, replacedBy: reading, justRead: { stamps[$0] }) {
                try setBase(path, nil)
                if try bases.get(place) == nil { differences.missing.append(base) }
                fresh.append((path, reading))
            } else {
                edits += try rebase(path, reading, from: base)
            }
        }
        try identify(fresh, missing: differences.missing, isAdopting: isAdopting, edits: &edits)
        edits += try differences.newFolders.flatMap(adoptFolder)

        try replica.reconcile(edits)
        switch deletions {
        case .brake: try replica.checkDeletions()
        case .allow: try replica.allowDeletions()
        case .hold: break
        }
        for page in scan.digests.indices { state.digests[page] = differences.unsure[page] ? 0 : scan.digests[page] }
        try commit(durable: !edits.isEmpty || isAdopting)
    }

    /// Makes the reading the file's new base, and gives the edit that leads there, if there is one.
    func rebase(_ path: NotePath, _ reading: FileReader.Reading, from base: FileBase) throws -> [Edit] {
        let version = reading.version(at: path, base: base)
        let note = NoteRecord(id: base.note.id, version: version)
        try setBase(path, FileBase(note: note, stamp: reading.stamp, isTrusted: reading.isTrusted))
        guard !version.matches(base.note.version) else { return [] }
        markUnmirrored(path)
        return [Edit(id: note.id, base: base.note.version, new: version)]
    }

    private func forgetFolder() throws {
        try bases.removeAll()
        intents.set(nil)
        let batches = state.swappedBatches
        state = FolderState(generation: replica.environment.random.value())
        state.swappedBatches = batches
        (state.markerGeneration, state.mirrored) = (marker.generation, marker.revision)
        knowsFolder = true
    }

    private func compare(_ scan: Scan, rules: IgnoreRules) throws -> Differences {
        var differences = Differences()
        let pages = scan.digests.indices.filter { scan.digests[$0] != state.digests[$0] }
        guard !pages.isEmpty else { return differences }
        var seen: Set<NotePath> = []
        try scan.forEachFile(unlike: state.digests) { path, stamp in
            let base = try bases.get(path)
            if base?.isFolder == false { seen.insert(path) }
            if base?.isTrusted != true || base?.stamp != stamp || base?.wasIgnored == true {
                differences.changed.append(path)
                differences.changedBytes += min(stamp.size, Content.sizeLimit)
                if stamp.size > Piece.sizeLimit {
                    differences.largeFilesChanged = max(differences.largeFilesChanged ?? .min, stamp.changed)
                }
            }
        }
        for (path, isEmpty) in scan.folders where isEmpty {
            if try bases.get(path)?.isFolder != true { differences.newFolders.append(path) }
        }
        for page in pages {
            for (path, base) in try bases.rows(onPage: page) where !seen.contains(path) {
                if base.isFolder, scan.folders[path] != nil { continue }
                if scan.isOpaque(path) {
                    differences.unsure[page] = true
                } else if rules.ignores(path, isDirectory: base.isFolder) {
                    try setBase(path, FileBase(note: base.note, stamp: base.stamp, wasIgnored: true))
                } else if base.wasIgnored {
                    try setBase(path, nil)
                    markUnmirrored(path)
                } else {
                    differences.missing.append(base)
                }
            }
        }
        differences.changed = differences.changed.sorted(byPath: { $0 })
        differences.newFolders.sort()
        differences.missing.sort { $0.note.version.path < $1.note.version.path }
        return differences
    }

    /// Some editors save by taking the file away and putting a new one in its place.
    private func lookAgainForMissing(_ differences: inout Differences) {
        guard (1...16).contains(differences.missing.count) else { return }
        replica.environment.clock.sleep(milliseconds: 20)
        for base in differences.missing where !base.isFolder {
            let path = base.note.version.path
            guard (try? root.directory(path.parent).status(of: path.name))?.isRegular == true,
                // Where names ignore case, a file that was renamed still answers to its old name.
                (try? root.directory(path.parent).names())?.contains(path.name) == true
            else { continue }
            differences.missing.removeAll { $0.note.version.path == path }
            differences.changed.append(path)
            differences.unsure[bases.hash(of: path).page] = true
        }
    }

    private func read(_ paths: [NotePath], unsure: inout PageSet) throws -> [FreshFile] {
        let batches = paths.grouped { $0.parent }.flatMap { $0.elements.batches(limit: 256) }
        let results = try replica.environment.map(
            batches, with: { try FileReader(replica) }, finish: { try $0.writer.finish() },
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
            case .failure(let error) where error.code == EBUSY:
                replica.report.warn("\(path) keeps changing, and is left for the next sync.")
            case .failure(let error) where error.code == EFBIG:
                replica.report.fail("\(path) was not synced: it is over the limit of \(Content.sizeLimit >> 30) GiB.")
            case .failure(let error) where error.code != ENOENT:
                replica.report.fail("\(path) could not be read: \(error.reason).")
            case .failure: break
            }
            if case .failure(let error) = result, error.code != ENOENT { replica.report.isFolderUnread = true }
            unsure[bases.hash(of: path).page] = true
        }
        return files
    }

    private func adoptFolder(_ path: NotePath) throws -> [Edit] {
        if let known = try replica.index.note(at: path), known.version.kind == .folder {
            try setBase(path, FileBase(note: known))
            return []
        }
        let version = NoteVersion(path: path, kind: .folder, content: .empty, modified: 0)
        let note = NoteRecord(id: replica.environment.random.value(), version: version)
        try setBase(path, FileBase(note: note))
        markUnmirrored(path)
        return [Edit(id: note.id, base: nil, new: version)]
    }
}

/// Catches a failed system call, which concerns one file. Anything else concerns the whole sync, and is thrown.
func attempt<Value>(_ body: () throws -> Value) throws -> Result<Value, SystemError> {
    do {
        return .success(try body())
    } catch let error as SystemError {
        return .failure(error)
    }
}
