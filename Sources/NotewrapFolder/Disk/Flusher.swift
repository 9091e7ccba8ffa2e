import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// Making changes to the folder durable before the database counts on them.
struct Flusher {
    private static let longName: Int = 128

    let root: any FolderDirectory
    let rootTraits: FileSystemTraits
    let ledger: FolderLedger

    /// Whether these few paths are cheaper to flush one by one than with all else on their file system.
    static func isFew(_ count: Int) -> Bool { count <= 16 }

    /// Whether one call can flush all that is on this directory's disk. Workers may ask.
    func flushesAll(_ directory: any FolderDirectory) -> Bool {
        (ledger.landmarks.mounts.isEmpty ? rootTraits : directory.traits).flushesAll
    }

    /// Makes the names at these paths durable; if they are not few, the contents that `write` left unflushed too.
    ///
    /// - Parameter made: The names that were just put in those folders. If one is not there, the user has moved its
    ///   folder, which only a flush of everything can reach. A power cut would otherwise take the file, and
    ///   the next scan would take that for the user's doing.
    /// - Parameter hasNewFolders: gocryptfs keeps a hidden file for each folder and each long name, and flushes it for
    ///   nobody. Without it the folder cannot be read.
    func flush(_ paths: [NotePath], made: [NotePath], hasNewFolders: Bool = false) throws {
        let parents = Set(paths.map { $0.parent ?? .root })
        let folders = Set(parents.flatMap { sequence(first: $0) { $0 == .root ? nil : $0.parent ?? .root } })
        let isFew = Self.isFew(paths.count)
        let isPlain = rootTraits.flushesAll && ledger.landmarks.mounts.isEmpty
        let isAllFound = try (isPlain && !isFew) || flushEach(folders, finding: made)
        if !isPlain, hasNewFolders || made.contains(where: { $0.name.count > Self.longName }),
            let directory = folders.sorted().lazy.compactMap({ try? self.root.directory($0) }).first(where: {
                !flushesAll($0)
            })
        {
            try directory.flush(everything: true)
        }
        if isFew, isAllFound { return }
        // A subfolder may be another file system's mount point.
        var devices: Set<UInt64> = []
        for folder in isPlain ? [.root] : folders.sorted() {
            guard let directory = try? root.directory(folder), flushesAll(directory),
                try devices.insert(directory.status(of: []).device).inserted
            else { continue }
            try directory.flush(everything: true)
        }
        if !isAllFound, !isPlain { try flushTree(root, depth: 0) }
    }

    /// False if a name is not in the folder that was flushed for it.
    private func flushEach(_ folders: Set<NotePath>, finding made: [NotePath]) throws -> Bool {
        let names = Dictionary(grouping: made) { $0.parent ?? .root }
        var isAllFound = true
        for folder in folders.sorted(by: >) {
            let directory = try? root.directory(folder)
            try directory?.flush(everything: false)
            isAllFound =
                isAllFound && names[folder, default: []].allSatisfy { (try? directory?.status(of: $0.name)) != nil }
        }
        return isAllFound
    }

    private func flushTree(_ directory: any FolderDirectory, depth: Int) throws {
        try directory.flush(everything: false)
        guard depth < NotePath.depthLimit else { return }
        for name in try directory.names() {
            if let inside = try? directory.subdirectory(name) { try flushTree(inside, depth: depth + 1) }
        }
    }
}
