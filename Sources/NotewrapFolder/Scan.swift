import Glibc
import Notewrap
import NotewrapSupport
import NotewrapSystem

/// One look at the whole folder. No file is read.
struct Scan {
    struct Entry {
        let path: NotePath
        let stamp: Stamp
        let page: Int
    }

    private(set) var files: [Entry] = []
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

    init(_ root: any FolderDirectory, rules: IgnoreRules, bases: PagedTable<NotePath, FileBase>, replica: Replica)
        throws
    {
        var level: [NotePath] = [.root]
        while !level.isEmpty {
            try replica.cancellation.check()
            let listings = try replica.environment.map(
                level, with: {},
                { folder, _ in
                    Result { try root.directory(folder).names() }
                })
            var batches: [(folder: NotePath, names: ArraySlice<Bytes>)] = []
            for (folder, listing) in zip(level, listings) {
                do {
                    let names = try listing.get()
                    if folder != .root { add(folder: folder, isEmpty: names.isEmpty, bases.hash(of: folder)) }
                    batches += stride(from: 0, to: names.count, by: 512).map { (folder, names[$0...].prefix(512)) }
                } catch let error as SystemError where folder != .root {
                    fail(folder, error)
                }
            }
            let parts = try replica.environment.map(
                batches, with: {},
                { batch, _ in
                    Scan(batch.names, in: batch.folder, root: root, rules: rules, bases: bases)
                })
            level = parts.flatMap(\.folders.keys).sorted()
            for part in parts { absorb(part) }
        }
    }

    /// Looks at some of one folder's names.
    private init(
        _ names: ArraySlice<Bytes>, in folder: NotePath, root: any FolderDirectory, rules: IgnoreRules,
        bases: PagedTable<NotePath, FileBase>
    ) {
        let directory = Result { try root.directory(folder) }
        files.reserveCapacity(names.count)
        // Checking every path in full would slow the scan, and a short name in a sound folder can only be too deep.
        let isDeepest = folder.appending([0x78]).problem != nil
        for name in names where name != NotePath.markerName {
            let path = folder.appending(name)
            if name.first == 0x2e, name.starts(with: NotePath.temporaryPrefix) {
                leftovers.append(path)
                continue
            }
            do {
                let status = try directory.get().status(of: name)
                guard !rules.ignoresEntry(path.bytes[...], isDirectory: status.kind == .directory) else { continue }
                if isDeepest || name.count > NotePath.nameLimit || path.bytes.count > NotePath.sizeLimit,
                    let problem = path.problem
                {
                    opaque.insert(path)
                    failures.append("\(path) was not synced: \(problem).")
                } else if status.isRegular {
                    add(file: path, Stamp(status), bases.hash(of: path))
                } else if status.kind == .directory {
                    folders[path] = false
                } else {
                    opaque.insert(path)
                    warnings.append(
                        "\(path) was skipped: it is \(status.kind == .symlink ? "a symlink" : "not a plain file").")
                }
            } catch let error as SystemError {
                fail(path, error)
            } catch {
                opaque.insert(path)
            }
        }
    }

    func isOpaque(_ path: NotePath) -> Bool {
        !opaque.isEmpty && sequence(first: path, next: \.parent).contains(where: opaque.contains)
    }

    private mutating func add(file path: NotePath, _ stamp: Stamp, _ key: QuickHash) {
        var hash = key
        hash.mix(UInt64(stamp.size) << 1 | (stamp.isExecutable ? 1 : 0))
        hash.mix(stamp.inode)
        hash.mix(UInt64(bitPattern: stamp.modified))
        hash.mix(UInt64(bitPattern: stamp.changed))
        digests[key.page] &+= hash.value << 1
        files.append(Entry(path: path, stamp: stamp, page: key.page))
    }

    private mutating func add(folder path: NotePath, isEmpty: Bool, _ key: QuickHash) {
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
        files += part.files
        opaque.formUnion(part.opaque)
        leftovers += part.leftovers
        warnings += part.warnings
        failures += part.failures
        for page in digests.indices { digests[page] &+= part.digests[page] &- 1 }
    }
}
