import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// A scan that is brought up to date a few paths at a time, so that it says what a new scan of everything would.
struct KeptScan {
    /// What to look at again in one folder.
    private struct Visit {
        let folder: NotePath
        let directory: any FolderDirectory
        var names: Set<Bytes>
        /// The folder's names, if only they can tell which are there.
        var present: Set<Bytes>?

        var paths: [NotePath] { names.map(folder.appending) }

        var listing: Listing {
            let wanted = (present?.intersection(names) ?? names).sorted { $0.lexicographicallyPrecedes($1) }
            return Listing(packed: wanted.flatMap { $0 + [0] })
        }
    }

    private(set) var scan: Scan = .blank
    /// For each folder, the paths directly in it of which the scan says anything.
    private var children: [NotePath: Set<NotePath>] = [:]

    init(_ whole: Scan) { keep(whole) }

    /// Looks at these paths again, and at whatever may have changed with no event. False if only a scan of everything
    /// will do, in which case this one is spoilt.
    mutating func refresh(_ touched: Set<NotePath>, through lens: Scan.Lens) throws -> Bool {
        scan.hasSameFolders = true
        let disowned = try scan.knownClutter.filter { try !lens.isKnown($0) }
        guard let linked = try look(at: touched.union(scan.unread).union(disowned), lens) else { return false }
        guard !linked.isEmpty else { return true }
        // The kernel tells only of the name that a file was opened by.
        let twins = Set(scan.files(withInodes: linked)).subtracting(touched)
        return try look(at: twins, lens) != nil
    }

    /// Returns the inodes of the files that have other names too, or nil for a scan of everything.
    private mutating func look(at paths: Set<NotePath>, _ lens: Scan.Lens) throws -> Set<UInt64>? {
        guard !paths.isEmpty else { return [] }
        guard let visits = try visits(to: paths, in: lens.root) else { return nil }
        let stale = visits.flatMap(\.paths)
        // Only all of a disk's files can tell whether it is still the same disk.
        guard !scan.mounts.keys.contains(where: { stale.contains(where: $0.isAtOrInside) }) else { return nil }
        for path in stale { forget(path, seed: lens.bases.seed) }
        let fresh = try Scan(of: visits.map { ($0.folder, $0.listing) }, through: lens)
        keep(fresh)
        for visit in visits where visit.folder != .root {
            let isEmpty = try attempt {
                try children[visit.folder]?.isEmpty != false && visit.directory.reopened().listing().count == 0
            }
            guard case .success(let isEmpty) = isEmpty else { return nil }
            scan.set(folder: visit.folder, isEmpty: isEmpty, seed: lens.bases.seed)
        }
        return fresh.linkedInodes
    }

    /// No visit is to a folder that lies under a name of another. Nil if the top of the folder is in doubt.
    private func visits(to paths: Set<NotePath>, in root: any FolderDirectory) throws -> [Visit]? {
        var visits: [NotePath: Visit] = [:]
        var pending = Set(paths.compactMap(entry(for:)))
        while !pending.isEmpty {
            guard !pending.contains(.root) else { return nil }
            let groups = Dictionary(grouping: exchange(&pending, with: [])) { $0.parent ?? .root }
            for (folder, paths) in groups.sorted(by: { $0.key < $1.key }) {
                if case .success(var visit?) = try attempt({ try visits[folder] ?? begin(folder, in: root) }) {
                    visit.names.formUnion(paths.flatMap(names(affectedBy:)))
                    visits[folder] = visit
                } else {
                    pending.insert(folder)
                }
            }
        }
        let covered = Set(visits.values.flatMap(\.paths))
        let outermost = visits.values.filter {
            !sequence(first: $0.folder, next: \.parent).contains(where: covered.contains)
        }
        return outermost.sorted { $0.folder < $1.folder }
    }

    /// The path itself, or the folder above it that has to be looked into first. Nil for the vault's own marker.
    private func entry(for path: NotePath) -> NotePath? {
        guard var entry = path.name == NotePath.markerName ? path.parent : path else { return nil }
        while let folder = entry.parent, scan.folders[folder] == nil { entry = folder }
        return entry
    }

    /// Nil if the folder is not the one that was scanned.
    private func begin(_ folder: NotePath, in root: any FolderDirectory) throws -> Visit? {
        let directory = try root.directory(folder)
        if folder != .root {
            let status = try directory.status(of: [])
            guard scan.identities[folder] == Stamp.Identity(inode: status.inode, born: status.born) else { return nil }
        }
        guard !directory.hasExactNames else { return Visit(folder: folder, directory: directory, names: []) }
        // An event may spell a file's name otherwise, so all the files beside it are looked at. A subfolder has its own
        // events.
        let present = Set(try directory.reopened().names())
        let unmoved = present.filter { scan.folders[folder.appending($0)] != nil }
        let names = present.union(children[folder, default: []].map(\.name)).subtracting(unmoved)
        return Visit(folder: folder, directory: directory, names: names, present: present)
    }

    /// Whether a file is part of a database depends on those beside it.
    private func names(affectedBy path: NotePath) -> [Bytes] {
        let folder = path.parent ?? .root
        let others = DatabaseFiles.dependents(of: path.name)
        return [path.name] + others.filter { children[folder]?.contains(folder.appending($0)) == true }
    }

    private mutating func keep(_ fresh: Scan) {
        if !fresh.identities.isEmpty { scan.hasSameFolders = false }
        for path in scan.keep(fresh) { children[path.parent ?? .root, default: []].insert(path) }
    }

    private mutating func forget(_ path: NotePath, seed: QuickHash) {
        guard children[path.parent ?? .root]?.remove(path) != nil else { return }
        for child in children[path] ?? [] { forget(child, seed: seed) }
        children[path] = nil
        if scan.identities[path] != nil { scan.hasSameFolders = false }
        scan.forget(path, seed: seed)
    }
}
