import Glibc
import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// What is in the folder, going by names and statuses. No file is read.
struct Scan {
    private struct Sighting {
        let stamp: Stamp
        let isLinked: Bool
        let access: Access
    }

    /// Some of the names in one folder.
    private struct Part {
        static let size: Int = 512

        let folder: NotePath
        let listing: Listing
        let start: Int
        var files: [(number: Int, page: Int, seen: Sighting)] = []

        var numbers: Range<Int> { start..<min(start + Self.size, listing.count) }

        static func covering(_ folder: NotePath, _ listing: Listing) -> [Part] {
            stride(from: 0, to: listing.count, by: size).map { Part(folder: folder, listing: listing, start: $0) }
        }

        func path(of number: Int) -> NotePath { folder.appending(Bytes(listing[number])) }
    }

    /// What every worker goes by.
    struct Lens {
        let root: any FolderDirectory
        let sieve: Sieve
        let bases: PagedTable<NotePath, FileBase>
        let index: NoteIndex
        let cache: ListingCache
        let environment: Environment
        let cancellation: Cancellation
        /// Is told of each folder before it is listed.
        let listener: (any FolderListener)?

        /// Whether the vault has, or had, a note at or under the path.
        func isKnown(_ path: NotePath) throws -> Bool {
            try cache.lock.withLock {
                try bases.get(path) != nil || index.note(at: path) != nil || index.hasChildren(path)
            }
        }
    }

    /// A scan that is kept has its files here, by page, and no parts.
    private var pages: [[NotePath: Sighting]] = []
    private var parts: [Part] = []
    /// What a worker leaves for the next step: names to look at, and folders to list.
    private var unseen: [Part] = []
    private var found: [NotePath] = []
    /// A worker keeps this open, since its next folder is likely to be beside the last.
    private var lastParent: (path: NotePath, directory: any FolderDirectory)?
    /// The folders whose names were remembered, and those that had lost a name by the time that it was looked at.
    private var recalled: Set<NotePath> = []
    private var shrunk: Set<NotePath> = []

    /// The files beside databases, each with its database.
    private var sidecars: [NotePath: NotePath] = [:]
    /// For each folder, what a rule that names a folder ignores in it.
    private var sheltered: [NotePath: Set<NotePath>] = [:]
    private var warningAt: [NotePath: String] = [:]
    private var failureAt: [NotePath: String] = [:]

    /// Every folder but the root, and whether it is empty.
    private(set) var folders: [NotePath: Bool] = [:]
    private(set) var emptyFolders: Set<NotePath> = []
    /// What could not be looked into, or is no plain file or folder. Nothing at or under it counts as deleted.
    private(set) var opaque: Set<NotePath> = []
    /// What is opaque for a reason that may pass.
    private(set) var unread: Set<NotePath> = []
    private(set) var symlinks: Set<NotePath> = []
    /// Temporary files, which an interrupted run may have left.
    private(set) var leftovers: Set<NotePath> = []
    /// What would sync if the ignore rules were accepted.
    private(set) var barred: Set<NotePath> = []
    /// What would have been passed over as clutter, if the vault did not know it.
    private(set) var knownClutter: Set<NotePath> = []
    private(set) var mounts: [NotePath: UInt64] = [:]
    /// Subfolders with a marker of their own, which are not looked into.
    private(set) var foreign: Set<NotePath> = []
    private(set) var privateFolders: [NotePath: Access] = [:]
    private(set) var identities: [NotePath: Stamp.Identity] = [:]
    /// Never 0, which stands for "unknown".
    private(set) var digests: [UInt64] = [UInt64](repeating: 1, count: PageSet.pageCount)
    /// It is a kept scan, and no folder has been looked at anew since it was last used.
    var hasSameFolders: Bool = false

    /// Looks at everything.
    init(through lens: Lens) throws {
        try walk(folders: [.root], parts: [], lens)
        try lens.cache.dropOutdated()
        recalled = lens.cache.recalled
    }

    /// Looks only at these names, and at all that is under them.
    init(of names: [(folder: NotePath, listing: Listing)], through lens: Lens) throws {
        try walk(folders: [], parts: names.flatMap { Part.covering($0.folder, $0.listing) }, lens)
    }

    /// An empty one, to be kept.
    static var blank: Scan {
        var scan = Scan()
        scan.pages = Array(repeating: [:], count: PageSet.pageCount)
        return scan
    }

    private init() {}

    /// False if most of it is remembered from an earlier look.
    var isFresh: Bool { pages.isEmpty }

    /// The databases that have a log or a journal beside them.
    var databases: Set<NotePath> { Set(sidecars.values) }

    /// The folders in which a rule that names a folder ignores something.
    var shelters: Set<NotePath> { Set(sheltered.keys) }

    var warnings: [String] { Array(warningAt.values) }

    var failures: [String] { Array(failureAt.values) }

    private mutating func walk(folders: [NotePath], parts: [Part], _ lens: Lens) throws {
        var level = folders
        var given = parts
        while !level.isEmpty || !given.isEmpty {
            try lens.cancellation.check()
            var scans = try Self.share(level, lens.environment) { folder, scan in
                try scan.looking(into: folder, of: lens.root) {
                    lens.listener?.follow(folder)
                    try $0.add(folder, lens.cache.listing(of: folder, $1), in: $1, lens)
                }
            }
            scans += try Self.share(exchange(&given, with: []) + scans.flatMap(\.unseen), lens.environment) {
                part, scan in
                try scan.looking(into: part.folder, of: lens.root) { $0.examine(part, in: $1, lens) }
            }
            level = scans.flatMap(\.found).sorted()
            for scan in scans {
                self.parts += scan.parts
                shrunk.formUnion(scan.shrunk)
                absorb(scan)
            }
        }
    }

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
            set(folder: folder, isEmpty: listing.count == 0, seed: lens.bases.seed)
        }
        if listing.count <= Part.size {
            return examine(Part(folder: folder, listing: listing, start: 0), in: directory, lens)
        }
        unseen += Part.covering(folder, listing)
    }

    /// Looks at some of one folder's names. A plain file, which is nearly every one, costs no allocation.
    private mutating func examine(_ names: Part, in directory: any FolderDirectory, _ lens: Lens) {
        var part = names
        let (folder, listing) = (part.folder, part.listing)
        let (ends, seed) = (lens.sieve.ends, lens.bases.seed)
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
            if name[0] == 0x2e, name.elementsEqual(NotePath.markerName) { return }
            do {
                // A name that came from an event may be gone.
                let status = try directory.status(ofListed: name)
                if name[0] == 0x2e, name.starts(with: NotePath.temporaryPrefix) {
                    leftovers.insert(path)
                    return
                }
                if isInClutter
                    || ends.mayMatch(
                        first: name[0], beforeLast: name[max(name.count - 2, 0)], last: name[name.count - 1]),
                    try passesOver(path, isDirectory: status.kind == .directory, lens)
                {
                    return
                }
                if name.count > longestSafeName, let problem = path.problem {
                    opaque.insert(path)
                    failureAt[path] = "\(path) was not synced: \(problem)."
                } else if status.isRegular {
                    if let owner = DatabaseFiles.owner(of: name), DatabaseFiles.isSidecar(Bytes(name), in: directory) {
                        opaque.insert(path)
                        sidecars[path] = folder.appending(owner)
                        return
                    }
                    var key = seed
                    key.mix(bytes)
                    let seen = Sighting(stamp: Stamp(status), isLinked: status.links > 1, access: Access(status))
                    digests[key.page] &+= Self.term(key, seen.stamp)
                    part.files.append((number, key.page, seen))
                } else if status.kind == .directory {
                    try add(subfolder: path, status, in: directory)
                } else {
                    if status.kind == .symlink { symlinks.insert(path) }
                    opaque.insert(path)
                    warningAt[path] =
                        "\(path) was skipped: it is \(status.kind == .symlink ? "a symlink" : "not a plain file")."
                }
            } catch let error as SystemError {
                if error.code == ENOENT { shrunk.insert(folder) }
                fail(path, error)
            } catch {
                opaque.insert(path)
                unread.insert(path)
            }
        }
        parts.append(part)
    }

    private mutating func passesOver(_ path: NotePath, isDirectory: Bool, _ lens: Lens) throws -> Bool {
        guard let stop = lens.sieve.stop(entry: path.bytes[...], isDirectory: isDirectory) else {
            guard lens.sieve.isClutter(path, isDirectory: isDirectory) else { return false }
            guard try lens.isKnown(path) else { return true }
            knownClutter.insert(path)
            return false
        }
        if case .barred = stop { barred.insert(path) }
        if case .ignored(let rule) = stop, rule.namesFolder, let folder = path.parent {
            sheltered[folder, default: []].insert(path)
        }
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
        if let failure, !isOpaque(folder) { failureAt[folder] = failure }
        opaque.insert(folder)
        parts.removeAll { $0.folder.isAtOrInside(folder) }
        pages = pages.map { page in page.filter { !$0.key.isInside(folder) } }
        folders = folders.filter { !$0.key.isAtOrInside(folder) }
        emptyFolders = emptyFolders.filter { !$0.isAtOrInside(folder) }
        privateFolders = privateFolders.filter { !$0.key.isAtOrInside(folder) }
    }

    /// Visits the files on the pages whose digests differ from these.
    func forEachFile(unlike known: [UInt64], _ visit: (NotePath, Stamp, Access) throws -> Void) rethrows {
        for part in parts {
            for file in part.files where digests[file.page] != known[file.page] {
                try visit(part.path(of: file.number), file.seen.stamp, file.seen.access)
            }
        }
        for page in pages.indices where digests[page] != known[page] {
            for (path, seen) in pages[page].sorted(by: { $0.key < $1.key }) { try visit(path, seen.stamp, seen.access) }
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

    private static func key(of path: NotePath, seed: QuickHash) -> QuickHash {
        var key = seed
        path.bytes.withUnsafeBytes { key.mix($0) }
        return key
    }

    /// What a file adds to the digest of its page.
    private static func term(_ key: QuickHash, _ stamp: Stamp) -> UInt64 {
        var hash = key
        hash.mix(UInt64(stamp.size) << 1 | (stamp.isExecutable ? 1 : 0))
        hash.mix(stamp.inode)
        hash.mix(UInt64(bitPattern: stamp.modified))
        hash.mix(UInt64(bitPattern: stamp.changed))
        return hash.value << 1
    }

    private static func term(_ key: QuickHash, isEmpty: Bool) -> UInt64 {
        var hash = key
        hash.mix(isEmpty ? 1 : 0)
        return hash.value << 1
    }

    /// - Parameter isEmpty: Nil takes the folder out.
    mutating func set(folder path: NotePath, isEmpty: Bool?, seed: QuickHash) {
        let old = folders[path]
        guard old != isEmpty else { return }
        let key = Self.key(of: path, seed: seed)
        if let old { digests[key.page] &-= Self.term(key, isEmpty: old) }
        if let isEmpty { digests[key.page] &+= Self.term(key, isEmpty: isEmpty) }
        folders[path] = isEmpty
        if isEmpty == true { emptyFolders.insert(path) } else { emptyFolders.remove(path) }
    }

    private mutating func fail(_ path: NotePath, _ error: SystemError) {
        guard error.code != ENOENT else { return }
        opaque.insert(path)
        unread.insert(path)
        failureAt[path] = "\(path) could not be read: \(error.reason)."
    }

    /// Takes all but the files.
    private mutating func absorb(_ part: Scan) {
        folders.merge(part.folders) { $1 }
        emptyFolders.formUnion(part.emptyFolders)
        opaque.formUnion(part.opaque)
        unread.formUnion(part.unread)
        symlinks.formUnion(part.symlinks)
        leftovers.formUnion(part.leftovers)
        barred.formUnion(part.barred)
        knownClutter.formUnion(part.knownClutter)
        sidecars.merge(part.sidecars) { $1 }
        mounts.merge(part.mounts) { $1 }
        foreign.formUnion(part.foreign)
        privateFolders.merge(part.privateFolders) { $1 }
        identities.merge(part.identities) { $1 }
        for (folder, paths) in part.sheltered { sheltered[folder, default: []].formUnion(paths) }
        warningAt.merge(part.warningAt) { $1 }
        failureAt.merge(part.failureAt) { $1 }
        for page in digests.indices { digests[page] &+= part.digests[page] &- 1 }
    }
}

/// Changing a scan that is kept.
extension Scan {
    /// The inodes of the files that were just seen to have other names too.
    var linkedInodes: Set<UInt64> { Set(parts.lazy.flatMap(\.files).filter(\.seen.isLinked).map(\.seen.stamp.inode)) }

    func files(withInodes inodes: Set<UInt64>) -> [NotePath] {
        pages.flatMap { page in page.lazy.filter { inodes.contains($0.value.stamp.inode) }.map(\.key) }
    }

    /// Adds what a fresh scan saw at paths of which this one knows nothing. Returns each path that it said anything of.
    mutating func keep(_ fresh: Scan) -> [NotePath] {
        absorb(fresh)
        var paths = Array(fresh.identities.keys) + fresh.sheltered.values.joined()
        for set in [fresh.opaque, fresh.leftovers, fresh.barred, fresh.knownClutter] { paths += set }
        for part in fresh.parts {
            for file in part.files {
                let path = part.path(of: file.number)
                pages[file.page][path] = file.seen
                paths.append(path)
            }
        }
        return paths
    }

    /// Forgets all about one path, but not about those under it.
    mutating func forget(_ path: NotePath, seed: QuickHash) {
        let key = Self.key(of: path, seed: seed)
        if let file = pages[key.page].removeValue(forKey: path) { digests[key.page] &-= Self.term(key, file.stamp) }
        set(folder: path, isEmpty: nil, seed: seed)
        opaque.remove(path)
        unread.remove(path)
        symlinks.remove(path)
        leftovers.remove(path)
        barred.remove(path)
        knownClutter.remove(path)
        sidecars[path] = nil
        mounts[path] = nil
        foreign.remove(path)
        privateFolders[path] = nil
        identities[path] = nil
        if let folder = path.parent, sheltered[folder]?.remove(path) != nil, sheltered[folder]?.isEmpty == true {
            sheltered[folder] = nil
        }
        warningAt[path] = nil
        failureAt[path] = nil
    }
}
