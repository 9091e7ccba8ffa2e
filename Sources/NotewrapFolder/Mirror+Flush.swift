import Notewrap
import NotewrapSupport
import NotewrapSystem

/// Making changes to the folder durable before the database counts on them.
extension Mirror {
    /// Whether these few paths are cheaper to flush one by one than with all else on their file system.
    static func isFew(_ count: Int) -> Bool { count <= 16 }

    /// Makes the names at these paths durable; if they are not few, the files' contents too.
    ///
    /// - Parameter made: The names that were just put in those folders. If one is not there, the user has moved its
    ///   folder, which only a flush of the whole file system can reach. A power cut would otherwise take the file, and
    ///   the next scan would take that for the user's doing.
    func flush(_ paths: [NotePath], made: [NotePath]) throws {
        let parents = Set(paths.map { $0.parent ?? .root })
        let folders = Set(parents.flatMap { sequence(first: $0) { $0 == .root ? nil : $0.parent ?? .root } })
        if Self.isFew(paths.count), try flushEach(folders, finding: made) { return }
        // A subfolder may be another file system's mount point.
        var devices: Set<UInt64> = []
        for folder in folders.sorted() {
            guard let directory = try? root.directory(folder),
                try devices.insert(directory.status(of: []).device).inserted
            else { continue }
            try directory.flush(everything: true)
        }
    }

    /// False if a name is not in the folder that was flushed for it.
    private func flushEach(_ folders: Set<NotePath>, finding made: [NotePath]) throws -> Bool {
        for folder in folders.sorted(by: >) {
            let directory = try? root.directory(folder)
            try directory?.flush(everything: false)
            for path in made where path.parent ?? .root == folder {
                guard (try? directory?.status(of: path.name)) != nil else { return false }
            }
        }
        return true
    }
}
