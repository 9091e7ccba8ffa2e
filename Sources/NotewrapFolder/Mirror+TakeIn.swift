import Glibc
import Notewrap
import NotewrapSupport
import NotewrapSystem

/// From the folder to the vault.
extension Mirror {
    /// What to do when so many files are missing or wiped that it may be an accident.
    package enum Deletions: Sendable {
        /// Throw, and take in nothing.
        case brake
        case allow
        /// Take the deletions in, but leave the brake on for when they are sent.
        case hold
    }

    typealias FreshFile = (path: NotePath, reading: FileReader.Reading)

    /// - Parameter touchingDisk: False in a dry run, which leaves an interrupted run's files as they are.
    /// - Parameter isSyncing: A push follows, so large changes may start on their way while they are read.
    package func takeIn(deletions: Deletions, touchingDisk: Bool = true, isSyncing: Bool = false) throws {
        let isAdopting = !knowsFolder
        (currentSieve, hasTouchedRules, waiting, doubtfulMounts, copies) = (nil, false, [], [], nil)
        if isAdopting { try forgetFolder() } else if touchingDisk { try recoverIntents() }
        var scan = try look(recallingNames: true)
        if touchingDisk, try [clearLeftovers(scan.leftovers), removeRemnants(in: scan)].contains(true) {
            scan = try look(recallingNames: true)
        }
        try takeBack(touchingDisk: touchingDisk)
        var differences = try compare(scan)
        if scan.needsListing(toBeSureOf: differences.missing.map(\.note.version.path)) {
            scan = try look(recallingNames: false)
            differences = try compare(scan)
        }
        try forgetOtherDisks(differences, scan: scan)
        if !doubtfulMounts.isEmpty { differences = try compare(scan) }
        report(scan)
        lookAgainForMissing(&differences)
        try withhold(from: &differences, scan: scan)
        leaveGrowingFiles(&differences)

        var (edits, fresh): ([Edit], [FreshFile]) = ([], [])
        // What goes up early is wasted if the brake stops this sync, or if a file is still being written.
        let now = replica.environment.clock.now
        let isSure =
            isSyncing && differences.missing.isEmpty && withheld.isEmpty
            && differences.large.allSatisfy { $0.stamp.changed / 1_000_000 < now - 2000 }
        let readings = try replica.environment.progress.measuring(.reading, total: differences.changedBytes) {
            try replica.uploadingDrafts(of: isSure ? differences.changedBytes : 0) {
                try read(differences.changed, unsure: &differences.unsure)
            }
        }
        settleMissing(&differences, readings: readings, scan: scan)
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
        case .brake: try replica.brake.check()
        case .allow: try replica.brake.release()
        case .hold: break
        }
        if !absentMounts.isEmpty { differences.unsure = .all }
        for page in scan.digests.indices { state.digests[page] = differences.unsure[page] ? 0 : scan.digests[page] }
        try commit(durable: !edits.isEmpty || isAdopting)
    }

    private func look(recallingNames: Bool) throws -> Scan {
        var scan = try Scan(root, sieve: sieve(), bases: bases, replica: replica, recallingNames: recallingNames)
        try noteLandmarks(in: &scan)
        return scan
    }

    private func report(_ scan: Scan) {
        folders = Array(scan.folders.keys) + scan.foreign
        for warning in scan.warnings.sorted() { replica.report.warn(warning) }
        for folder in scan.foreign.sorted() {
            replica.report.warn(
                "\(folder) was skipped: it has a .notewrap marker of its own. If no vault uses it, delete that.",
                about: .leftAlone)
        }
        for failure in scan.failures.sorted() { replica.report.fail(failure) }
        if !scan.failures.isEmpty { replica.report.isFolderUnread = true }
        for path in scan.databases.sorted() {
            guard let directory = try? root.directory(path.parent) else { continue }
            if DatabaseFiles.isLive(path.name, size: 0, in: directory) { waiting.insert(path) }
        }
    }

    private func forgetFolder() throws {
        try bases.removeAll()
        intents.set(nil)
        let batches = state.swappedBatches
        state = FolderState(generation: replica.environment.random.value())
        state.swappedBatches = batches
        (state.markerGeneration, state.mirrored) = (marker.generation, marker.revision)
        knowsFolder = true
        try adoptRules()
    }

    private func compare(_ scan: Scan) throws -> Differences {
        let sieve = try sieve()
        var differences = Differences()
        let pages = scan.digests.indices.filter { scan.digests[$0] != state.digests[$0] }
        guard !pages.isEmpty else { return differences }
        let (hasBases, hasPrivate) = (try bases.usedPages() != .none, try privateModes.usedPages() != .none)
        var seen: Set<NotePath> = []
        try scan.forEachFile(unlike: state.digests) { path, stamp, access in
            let base = try bases.get(path)
            if hasPrivate || access.isPrivate { try notePrivacy(of: path, access) }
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
        for (path, isEmpty) in scan.folders where isEmpty && !landmarks.remnants.contains(path) {
            if try bases.get(path)?.isFolder != true { differences.newFolders.append(path) }
        }
        for page in pages {
            for (path, base) in try bases.rows(onPage: page) where !seen.contains(path) {
                if base.isFolder, scan.folders[path] != nil { continue }
                if scan.isOpaque(path) {
                    differences.unsure[page] = true
                    if !base.wasIgnored, scan.symlinks.contains(where: path.isAtOrInside) {
                        differences.shadowed.append(base)
                    }
                } else if sieve.stop(path, isDirectory: base.isFolder) != nil {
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

    /// A watcher would otherwise send a download once for each round that it lasts.
    private func leaveGrowingFiles(_ differences: inout Differences) {
        guard let pace else { return }
        let openFiles = OpenFiles(root)
        let growing = pace.growing(among: differences.large, now: replica.environment.clock.now) { path in
            (try? openFiles.hasWriter(root.directory(path.parent).openForReading(path.name))) == true
        }
        guard !growing.isEmpty else { return }
        differences.changed.removeAll(where: growing.contains)
        for (path, stamp) in differences.large where growing.contains(path) {
            differences.changedBytes -= min(stamp.size, Content.sizeLimit)
            differences.unsure[bases.hash(of: path).page] = true
        }
    }

    /// A file that has moved but could not be read yet is not missing. One that has left a symlink behind is.
    private func settleMissing(_ differences: inout Differences, readings: [FreshFile], scan: Scan) {
        let moves = differences.likelyMoves(of: differences.missing + differences.shadowed)
        guard !moves.isEmpty else { return }
        let read = Set(readings.map(\.path)).union(withheld)
        let unread = Set(moves.filter { !read.contains($0.path) }.map(\.base.note.version.path))
        for path in unread { differences.unsure[bases.hash(of: path).page] = true }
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
        let hasBases = try bases.usedPages() != .none
        let results = try replica.environment.map(
            batches, with: { try FileReader(replica, witness: witness, notesAppearance: hasBases) },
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
            case .failure(let error) where error.code == ETXTBSY: waiting.insert(path)
            case .failure(let error) where error.code == EBUSY:
                replica.report.warn("\(path) keeps changing, and is left for the next sync.")
            case .failure(let error) where error.code == EFBIG:
                replica.report.fail("\(path) was not synced: it is over the limit of \(Content.sizeLimit >> 30) GiB.")
            case .failure(let error) where error.code == ENOSPC:
                replica.report.fail("\(path) was not synced: the state directory's disk has no room for it.")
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
