import Glibc
import Notewrap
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
        var files: [(number: Int, page: Int, stamp: Stamp)] = []

        var numbers: Range<Int> { start..<min(start + Self.size, listing.count) }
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
    /// Temporary files that an interrupted run left.
    private(set) var leftovers: [NotePath] = []
    private(set) var warnings: [String] = []
    private(set) var failures: [String] = []
    /// Never 0, which stands for "unknown".
    private(set) var digests: [UInt64] = [UInt64](repeating: 1, count: PageSet.pageCount)

    /// - Parameter recallingNames: False lists even the folders that have not changed.
    init(_ root: any FolderDirectory, rules: IgnoreRules, seed: QuickHash, replica: Replica, recallingNames: Bool)
        throws
    {
        let cache = ListingCache(replica, isTrusting: recallingNames)
        var level: [NotePath] = [.root]
        while !level.isEmpty {
            try replica.cancellation.check()
            var scans = try Self.share(level, replica.environment) { folder, scan in
                try scan.looking(into: folder, of: root) {
                    try $0.add(folder, cache.listing(of: folder, $1), in: $1, rules: rules, seed: seed)
                }
            }
            scans += try Self.share(scans.flatMap(\.unseen), replica.environment) { part, scan in
                try scan.looking(into: part.folder, of: root) { $0.examine(part, in: $1, rules: rules, seed: seed) }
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
    private mutating func add(
        _ folder: NotePath, _ listing: Listing, in directory: any FolderDirectory, rules: IgnoreRules, seed: QuickHash
    ) {
        if folder != .root { add(folder: folder, isEmpty: listing.count == 0, seed: seed) }
        if listing.count <= Part.size {
            return examine(Part(folder: folder, listing: listing, start: 0), in: directory, rules: rules, seed: seed)
        }
        unseen += stride(from: 0, to: listing.count, by: Part.size).map {
            Part(folder: folder, listing: listing, start: $0)
        }
    }

    /// Looks at some of one folder's names. A plain file, which is nearly every one, costs no allocation.
    private mutating func examine(
        _ names: Part, in directory: any FolderDirectory, rules: IgnoreRules, seed: QuickHash
    ) {
        var part = names
        let (folder, listing) = (part.folder, part.listing)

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
                if rules.mayIgnore(first: name[0], last: name[name.count - 1]),
                    rules.ignoresEntry(path.bytes[...], isDirectory: status.kind == .directory)
                {
                    return
                }
                if name.count > longestSafeName, let problem = path.problem {
                    opaque.insert(path)
                    failures.append("\(path) was not synced: \(problem).")
                } else if status.isRegular {
                    var key = seed
                    key.mix(bytes)
                    let stamp = Stamp(status)
                    add(stamp, key)
                    part.files.append((number, key.page, stamp))
                } else if status.kind == .directory {
                    found.append(path)
                } else {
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

    /// Visits the files on the pages whose digests differ from these.
    func forEachFile(unlike known: [UInt64], _ visit: (NotePath, Stamp) throws -> Void) rethrows {
        for part in parts {
            for file in part.files where digests[file.page] != known[file.page] {
                try visit(part.folder.appending(Bytes(part.listing[file.number])), file.stamp)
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
        leftovers += part.leftovers
        warnings += part.warnings
        failures += part.failures
        for page in digests.indices { digests[page] &+= part.digests[page] &- 1 }
    }
}
