import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// Mount points, other vaults' folders, and what is left of deleted ones.
struct MountKeeper {
    let root: any FolderDirectory
    let ledger: FolderLedger
    let findings: Findings
    let ruleKeeper: RuleKeeper
    let index: NoteIndex

    /// Remembers what the scan found, and hides from it each mount point whose disk is away.
    func noteLandmarks(in scan: inout Scan) throws {
        var mounts = scan.mounts
        findings.absentMounts = []
        for (path, device) in ledger.landmarks.mounts.sorted(by: { $0.key < $1.key }) where scan.mounts[path] != device
        {
            let hasMoved = scan.mounts.contains { $1 == device && ledger.landmarks.mounts[$0] == nil }
            guard try scan.isOpaque(path) || (!hasMoved && isAway(path, in: scan)) else { continue }
            mounts[path] = device
            findings.absentMounts.insert(path)
            let failure =
                "\(path) is missing: the disk that was mounted there is not. Nothing in it was deleted or written. "
                + "Mount it, or, if it is gone for good, attach the folder again (folder set DIR)."
            scan.hide(path, because: try index.hasChildren(path) ? failure : nil)
        }
        for path in Set(mounts.keys).union(ledger.landmarks.mounts.keys)
        where mounts[path] != ledger.landmarks.mounts[path] {
            findings.doubtfulMounts.insert(path)
        }
        ledger.landmarks.mounts = mounts
        if !scan.hasSameFolders { ledger.landmarks.notePrivateFolders(in: scan) }
        ledger.landmarks.remnants = try ledger.landmarks.remnants.filter {
            try scan.folders[$0] != nil && !index.hasChildren($0) && index.note(at: $0) == nil
        }
        if ledger.landmarks.foreign != scan.foreign {
            ledger.landmarks.foreign = scan.foreign
            ruleKeeper.lookAgain()
        }
    }

    /// Drops the bases on each disk that is not the one that was there, or is an older copy of it. What it lacks then
    /// comes back, and its files are looked up in history. Leaves those disks in `doubtfulMounts`.
    func forgetOtherDisks(_ differences: Differences, scan: Scan) throws {
        let remounted = exchange(&findings.doubtfulMounts, with: [])
        let touched = differences.changed + differences.missing.map(\.note.version.path)
        // A watcher scans everything afresh after any mount.
        let mounts = scan.isFresh ? remounted.union(scan.mounts.keys) : remounted
        for mount in mounts.sorted() where touched.contains(where: { $0.isInside(mount) }) {
            let known = try ledger.bases.all().filter { $0.key.isInside(mount) }
            var stamps: [NotePath: Stamp] = [:]
            scan.forEachFile(unlike: scan.digests.map { _ in 0 }) { path, stamp, _ in
                if path.isInside(mount) { stamps[path] = stamp }
            }
            let files = known.compactMap { path, base in
                base.wasIgnored ? nil : base.stamp.map { (path: path, stamp: $0) }
            }
            let isUnknown =
                remounted.contains(mount) && !files.contains { stamps[$0.path]?.changed == $0.stamp.changed }
            // An edit renews a file's change time, and a deletion or a move its folder's.
            let isOlder = files.contains { path, stamp in
                guard stamps[path]?.changed ?? .min < stamp.changed else { return false }
                let folders = path.ancestors.prefix { $0.isAtOrInside(mount) }.filter { scan.folders[$0] != nil }
                let times = folders.compactMap { try? root.directory($0).status(of: []).changed }
                return stamps[path] != nil || times.allSatisfy { $0 < stamp.changed }
            }
            guard !files.isEmpty, isUnknown || isOlder else { continue }
            findings.doubtfulMounts.insert(mount)
            for (path, _) in known {
                try ledger.setBase(path, nil)
                index.markUnmirrored(path)
            }
            ledger.state.digests = ledger.state.digests.map { _ in 0 }
        }
    }

    /// Whether each disk that the last scan found mounted still is.
    var areMountsInPlace: Bool {
        ledger.landmarks.mounts.allSatisfy { path, device in
            findings.absentMounts.contains(path)
                || (try? root.directory(path.parent).status(of: path.name)).map {
                    $0.device == device && $0.isMountPoint != false
                } == true
        }
    }

    /// Removes the deleted folders whose last ignored file has gone. Returns whether there were any.
    func removeRemnants(in scan: Scan) -> Bool {
        guard ledger.landmarks.remnants.contains(where: { scan.folders[$0] == true }) else { return false }
        return ledger.landmarks.remnants.sorted(by: >).count {
            (try? root.directory($0.parent).removeDirectory($0.name)) != nil
        } > 0
    }

    /// A disk may come back under another number, and the user may have copied its files to the bare folder.
    private func isAway(_ mount: NotePath, in scan: Scan) throws -> Bool {
        if scan.mounts[mount] == nil, scan.folders[mount] == true { return true }
        let expected = Set(
            try ledger.bases.all().filter { !$1.isFolder && !$1.wasIgnored && $0.isInside(mount) }.map(\.key))
        var found = 0
        scan.forEachFile(unlike: scan.digests.map { _ in 0 }) { path, _, _ in
            if expected.contains(path) { found += 1 }
        }
        return found * 2 < expected.count
    }
}
