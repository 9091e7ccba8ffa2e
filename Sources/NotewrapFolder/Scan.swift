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
            // A small folder is looked into at once. The names of a large one are shared out among the workers.
            let listed = try replica.environment.map(
                level, with: {},
                { folder, _ in
                    Result {
                        let directory = try root.directory(folder)
                        let listing = try directory.listing()
                        let first = Part(folder: folder, listing: listing, start: 0)
                        return (
                            listing,
                            listing.count > Part.size
                                ? nil : Scan(first, in: .success(directory), rules: rules, seed: bases.seed)
                        )
                    }
                })
            var (scans, batches): ([Scan], [Part]) = ([], [])
            for (folder, result) in zip(level, listed) {
                do {
                    let (listing, scan) = try result.get()
                    if folder != .root { add(folder: folder, isEmpty: listing.count == 0, bases.hash(of: folder)) }
                    if let scan {
                        scans.append(scan)
                    } else {
                        batches += stride(from: 0, to: listing.count, by: Part.size).map {
                            Part(folder: folder, listing: listing, start: $0)
                        }
                    }
                } catch let error as SystemError where folder != .root {
                    fail(folder, error)
                }
            }
            scans += try replica.environment.map(
                batches, with: {},
                { batch, _ in
                    Scan(batch, in: Result { try root.directory(batch.folder) }, rules: rules, seed: bases.seed)
                })
            level = scans.flatMap(\.folders.keys).sorted()
            for scan in scans { absorb(scan) }
        }
    }

    /// Looks at some of one folder's names. A plain file, which is nearly every one, costs no allocation.
    private init(
        _ unseen: Part, in opened: Result<any FolderDirectory, any Error>, rules: IgnoreRules, seed: QuickHash
    ) {
        var part = unseen
        let (folder, listing, directory) = (part.folder, part.listing, try? opened.get())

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
                let status = try directory?.status(ofListed: name) ?? opened.get().status(ofListed: name)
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
        parts = [part]
    }

    /// Visits the files on the pages whose digests differ from these.
    func forEachFile(unlike known: [UInt64], _ visit: (NotePath, Stamp) throws -> Void) rethrows {
        for part in parts {
            for file in part.files where digests[file.page] != known[file.page] {
                try visit(part.folder.appending(Bytes(part.listing[file.number])), file.stamp)
            }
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
        parts += part.parts
        opaque.formUnion(part.opaque)
        leftovers += part.leftovers
        warnings += part.warnings
        failures += part.failures
        for page in digests.indices { digests[page] &+= part.digests[page] &- 1 }
    }
}
