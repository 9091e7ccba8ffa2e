import Glibc
import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// One look at the whole folder. No file is read.
struct Scan {
    /// Some of the names in one folder.
    private struct Part {
        static let size: Int = 512

        let folder: NotePath
        let listing: Listing
        let start: Int
        var files: [(number: Int, page: Int, stamp: Stamp, access: Access)] = []

        var numbers: Range<Int> { start..<min(start + Self.size, listing.count) }
    }

    /// What every worker goes by.
    private struct Lens {
        let sieve: Sieve
        let seed: QuickHash
        /// Whether the vault has, or had, a note at or under the path.
        let isKnown: (NotePath) throws -> Bool
    }

    private var parts: [Part] = []
    /// What a worker leaves for the next step: names to look at, and folders to list.
    private var unseen: [Part] = []
    private var found: [NotePath] = []
    /// A worker keeps this open, since its next folder is likely to be beside the last.
    private var lastParent: (path: NotePath, directory: any FolderDirectory)?
    /// The folders whose names were remembered, and those that had lost a name by the time that it was looked at.
    private var recalled: Set<NotePath> = []
    private var shrunk: Set<NotePath> = []

    /// Every folder but the root, and whether it is empty.
    private(set) var folders: [NotePath: Bool] = [:]
    /// What could not be looked into, or is no plain file or folder. Nothing at or under it counts as deleted.
    private(set) var opaque: Set<NotePath> = []
    private(set) var symlinks: Set<NotePath> = []
    /// Temporary files, which an interrupted run may have left.
    private(set) var leftovers: [NotePath] = []
    /// What would sync if the ignore rules were accepted.
    private(set) var barred: [NotePath] = []
    /// The databases that have a log or a journal beside them.
    private(set) var databases: Set<NotePath> = []
    private(set) var mounts: [NotePath: UInt64] = [:]
    /// Subfolders with a marker of their own, which are not looked into.
    private(set) var foreign: Set<NotePath> = []
    private(set) var privateFolders: [NotePath: Access] = [:]
    private(set) var identities: [NotePath: Stamp.Identity] = [:]
    /// The folders in which a rule that names a folder ignores something.
    private(set) var shelters: Set<NotePath> = []
    private(set) var warnings: [String] = []
    private(set) var failures: [String] = []
    /// Never 0, which stands for "unknown".
    private(set) var digests: [UInt64] = [UInt64](repeating: 1, count: PageSet.pageCount)

    init(
        _ root: any FolderDirectory, sieve: Sieve, bases: PagedTable<NotePath, FileBase>, index: NoteIndex,
        cache: ListingCache,
        environment: Environment, cancellation: Cancellation
    ) throws {
        let lens = Lens(sieve: sieve, seed: bases.seed) { path in
            try cache.lock.withLock {
                try bases.get(path) != nil || index.note(at: path) != nil || index.hasChildren(path)
            }
        }
        var level: [NotePath] = [.root]
        while !level.isEmpty {
            try cancellation.check()
            var scans = try Self.share(level, environment) { folder, scan in
                try scan.looking(into: folder, of: root) {
                    try $0.add(folder, cache.listing(of: folder, $1), in: $1, lens)
                }
            }
            scans += try Self.share(scans.flatMap(\.unseen), environment) { part, scan in
                try scan.looking(into: part.folder, of: root) { $0.examine(part, in: $1, lens) }
            }
            level = scans.flatMap(\.found).sorted()
            for scan in scans { absorb(scan) }
        }
        try cache.dropOutdated()
        recalled = cache.recalled
    }

    private init() {}

    /// Gives what each worker saw.
    private static func share<Item>(
        _ items: [Item], _ environment: Environment, _ look: (Item, inout Scan) throws -> Void
    ) throws -> [Scan] {
        let lock = Lock()
        var scans: [Scan] = []
        try environment.share(items.count) { next in
            var scan = Scan()
            while let number = next() { try look(items[number], &scan) }
            lock.withLock { scans.append(scan) }
        }
        return scans
    }

    private mutating func looking(
        into folder: NotePath, of root: any FolderDirectory, _ body: (inout Scan, any FolderDirectory) throws -> Void
    ) throws {
        do {
            guard folder != .root else { return try body(&self, root) }
            let above = folder.parent ?? .root
            let parent = try lastParent.flatMap { $0.path == above ? $0.directory : nil } ?? root.directory(above)
            lastParent = (above, parent)
            try body(&self, parent.subdirectory(folder.name))
        } catch let error as SystemError where folder != .root {
            fail(folder, error)
        }
    }

    /// A small folder is looked into at once. The names of a large one are left to be shared out among the workers.
    private mutating func add(_ folder: NotePath, _ listing: Listing, in directory: any FolderDirectory, _ lens: Lens) {
        if folder != .root {
            guard !listing.contains(NotePath.markerName) else {
                foreign.insert(folder)
                return
            }
            add(folder: folder, isEmpty: listing.count == 0, seed: lens.seed)
        }
        if listing.count <= Part.size {
            return examine(Part(folder: folder, listing: listing, start: 0), in: directory, lens)
        }
        unseen += stride(from: 0, to: listing.count, by: Part.size).map {
            Part(folder: folder, listing: listing, start: $0)
        }
    }

    /// Looks at some of one folder's names. A plain file, which is nearly every one, costs no allocation.
    private mutating func examine(_ names: Part, in directory: any FolderDirectory, _ lens: Lens) {
        var part = names
        let (folder, listing) = (part.folder, part.listing)
        let (ends, seed) = (lens.sieve.ends, lens.seed)
        let isInClutter = lens.sieve.isClutter(folder, isDirectory: true)

        part.files.reserveCapacity(part.numbers.count)
        // Checking every path in full would slow the scan, and a short name in a sound folder can only be too deep.
        let isDeepest = folder.appending([0x78]).problem != nil
        let start = folder == .root ? 0 : folder.bytes.count + 1
        let longestSafeName = isDeepest ? 0 : min(NotePath.nameLimit, NotePath.sizeLimit - start)
        let buffer = UnsafeMutableRawBufferPointer.allocate(byteCount: start + listing.longestName, alignment: 8)
        defer { buffer.deallocate() }
        if start > 0 { buffer.copyBytes(from: folder.bytes + [0x2f]) }
        listing.forEach(in: part.numbers) { number, name in
            UnsafeMutableRawBufferPointer(rebasing: buffer[start...]).copyMemory(from: name)
            let bytes = UnsafeRawBufferPointer(rebasing: buffer[..<(start + name.count)])
            var path: NotePath { NotePath(bytes: Bytes(bytes)) }
            if name[0] == 0x2e {
                if name.starts(with: NotePath.temporaryPrefix) { return leftovers.append(path) }
                if name.elementsEqual(NotePath.markerName) { return }
            }
            do {
                let status = try directory.status(ofListed: name)
                if isInClutter
                    || ends.mayMatch(
                        first: name[0], beforeLast: name[max(name.count - 2, 0)], last: name[name.count - 1]),
                    try passesOver(path, isDirectory: status.kind == .directory, lens)
                {
                    return
                }
                if name.count > longestSafeName, let problem = path.problem {
                    opaque.insert(path)
                    failures.append("\(path) was not synced: \(problem).")
                } else if status.isRegular {
                    if let owner = DatabaseFiles.owner(of: name), DatabaseFiles.isSidecar(Bytes(name), in: directory) {
                        opaque.insert(path)
                        databases.insert(folder.appending(owner))
                        return
                    }
                    var key = seed
                    key.mix(bytes)
                    let stamp = Stamp(status)
                    add(stamp, key)
                    part.files.append((number, key.page, stamp, Access(status)))
                } else if status.kind == .directory {
                    try add(subfolder: path, status, in: directory)
                } else {
                    if status.kind == .symlink { symlinks.insert(path) }
                    opaque.insert(path)
                    warnings.append(
                        "\(path) was skipped: it is \(status.kind == .symlink ? "a symlink" : "not a plain file").")
                }
            } catch let error as SystemError {
                if error.code == ENOENT { shrunk.insert(folder) }
                fail(path, error)
            } catch {
                opaque.insert(path)
            }
        }
        parts.append(part)
    }

    private mutating func passesOver(_ path: NotePath, isDirectory: Bool, _ lens: Lens) throws -> Bool {
        guard let stop = lens.sieve.stop(entry: path.bytes[...], isDirectory: isDirectory) else {
            return try lens.sieve.isClutter(path, isDirectory: isDirectory) && !lens.isKnown(path)
        }
        if case .barred = stop { barred.append(path) }
        if case .ignored(let rule) = stop, rule.namesFolder, let folder = path.parent { shelters.insert(folder) }
        return true
    }

    private mutating func add(subfolder path: NotePath, _ status: FileStatus, in parent: any FolderDirectory) throws {
        found.append(path)
        if Access(status).isPrivate { privateFolders[path] = parent.portable(Access(status), of: path.name) }
        identities[path] = Stamp.Identity(inode: status.inode, born: status.born)
        if try status.isMountPoint ?? (status.device != parent.status(of: []).device) { mounts[path] = status.device }
    }

    /// Forgets what was seen in a folder, and makes it opaque.
    mutating func hide(_ folder: NotePath, because failure: String?) {
        if let failure, !isOpaque(folder) { failures.append(failure) }
        opaque.insert(folder)
        parts.removeAll { $0.folder.isAtOrInside(folder) }
        folders = folders.filter { !$0.key.isAtOrInside(folder) }
        privateFolders = privateFolders.filter { !$0.key.isAtOrInside(folder) }
    }

    /// Visits the files on the pages whose digests differ from these.
    func forEachFile(unlike known: [UInt64], _ visit: (NotePath, Stamp, Access) throws -> Void) rethrows {
        for part in parts {
            for file in part.files where digests[file.page] != known[file.page] {
                try visit(part.folder.appending(Bytes(part.listing[file.number])), file.stamp, file.access)
            }
        }
    }

    /// Whether remembered names proved wrong, or are the only sign that one of these is gone.
    func needsListing(toBeSureOf missing: [NotePath]) -> Bool {
        !recalled.isDisjoint(with: shrunk)
            || missing.contains { path in
                recalled.contains(
                    sequence(first: path, next: \.parent).dropFirst().first { folders[$0] != nil } ?? .root)
            }
    }

    func isOpaque(_ path: NotePath) -> Bool {
        !opaque.isEmpty && sequence(first: path, next: \.parent).contains(where: opaque.contains)
    }

    private mutating func add(_ stamp: Stamp, _ key: QuickHash) {
        var hash = key
        hash.mix(UInt64(stamp.size) << 1 | (stamp.isExecutable ? 1 : 0))
        hash.mix(stamp.inode)
        hash.mix(UInt64(bitPattern: stamp.modified))
        hash.mix(UInt64(bitPattern: stamp.changed))
        digests[key.page] &+= hash.value << 1
    }

    private mutating func add(folder path: NotePath, isEmpty: Bool, seed: QuickHash) {
        var key = seed
        path.bytes.withUnsafeBytes { key.mix($0) }
        var hash = key
        hash.mix(isEmpty ? 1 : 0)
        digests[key.page] &+= hash.value << 1
        folders[path] = isEmpty
    }

    private mutating func fail(_ path: NotePath, _ error: SystemError) {
        guard error.code != ENOENT else { return }
        opaque.insert(path)
        failures.append("\(path) could not be read: \(error.reason).")
    }

    private mutating func absorb(_ part: Scan) {
        parts += part.parts
        shrunk.formUnion(part.shrunk)
        folders.merge(part.folders) { $1 }
        opaque.formUnion(part.opaque)
        symlinks.formUnion(part.symlinks)
        leftovers += part.leftovers
        barred += part.barred
        databases.formUnion(part.databases)
        mounts.merge(part.mounts) { $1 }
        foreign.formUnion(part.foreign)
        privateFolders.merge(part.privateFolders) { $1 }
        identities.merge(part.identities) { $1 }
        shelters.formUnion(part.shelters)
        warnings += part.warnings
        failures += part.failures
        for page in digests.indices { digests[page] &+= part.digests[page] &- 1 }
    }
}
