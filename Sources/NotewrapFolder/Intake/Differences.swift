import NotewrapStore
import NotewrapSupport

/// How a scan differs from the bases.
struct Differences {
    /// What a move keeps.
    private struct Look: Hashable {
        let name: Bytes
        let size: Int
        let modified: Int64

        init(_ path: NotePath, _ stamp: Stamp) {
            name = path.name
            size = stamp.size
            modified = stamp.modified
        }
    }

    var changed: [NotePath] = []
    var changedBytes: Int = 0
    /// The changed files that need several blobs.
    var large: [(path: NotePath, stamp: Stamp)] = []
    /// The changed files that have no base, unless none has.
    var strangers: [(path: NotePath, stamp: Stamp)] = []
    var newFolders: [NotePath] = []
    var missing: [FileBase] = []
    /// Bases where there is now a symlink, or under one. They may have moved, but never count as deleted.
    var shadowed: [FileBase] = []
    /// Pages that will still need a close look next time.
    var unsure: PageSet = .none

    /// Pairs these bases with the new files that they seem to have become, without reading any.
    func likelyMoves(of bases: [FileBase]) -> [(base: FileBase, path: NotePath)] {
        guard !bases.isEmpty, !strangers.isEmpty else { return [] }
        let byInode = Dictionary(strangers.compactMap { file in file.stamp.identity.map { ($0, file.path) } }) {
            min($0, $1)
        }
        let byLook = Dictionary(strangers.map { (Look($0.path, $0.stamp), $0.path) }) { min($0, $1) }
        return bases.compactMap { base in
            guard let stamp = base.stamp else { return nil }
            let path = stamp.identity.flatMap { byInode[$0] } ?? byLook[Look(base.note.version.path, stamp)]
            return path.map { (base, $0) }
        }
    }
}
