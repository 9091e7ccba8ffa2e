import FoundationEssentials
import NotewrapMerge
import NotewrapSupport

/// Compares many notes between two states of the vault.
package struct Comparer {
    private typealias State = [NoteID: NoteVersion]

    private struct Pair {
        let change: NoteChange
        let old: Content
        let new: Content
    }

    /// The most bytes of text that one comparison reads.
    private static let sizeLimit: Int = 64 << 20

    let history: History
    let chronicle: Chronicle
    let index: NoteIndex
    let contents: ContentStore

    package func diffs(inRevision revision: Int) throws -> [NoteDiff] {
        let after: State = try history.snapshot(at: revision)
        return try diffs(of: Self.pairs(from: history.knownSnapshot(at: revision - 1), to: after, under: nil))
    }

    /// With no revision: what has not been sent, or else the latest upload that touched the folder.
    package func diffs(under folder: NotePath?, from revision: Int?) throws -> [NoteDiff] {
        if let folder, try !chronicle.isFolder(folder) { throw VaultError(.notFound, "There is no folder \(folder).") }
        let now: State = try index.versions()
        let start: State = try revision.map(history.snapshot) ?? history.knownSnapshot(at: .max)
        let pairs: [Pair] = Self.pairs(from: start, to: now, under: folder)
        guard pairs.isEmpty, revision == nil, let latest = try latestUpload(under: folder) else {
            return try diffs(of: pairs)
        }
        let before: State = try history.knownSnapshot(at: latest - 1)
        return try diffs(of: Self.pairs(from: before, to: history.knownSnapshot(at: latest), under: folder))
    }

    private func latestUpload(under folder: NotePath?) throws -> Int? {
        try chronicle.uploads(to: nil, device: nil).first { $0.changes.contains { Self.touches($0, folder) } }?.revision
    }

    private static func touches(_ change: NoteChange, _ folder: NotePath?) -> Bool {
        guard let folder else { return true }
        return change.path.isInside(folder) || change.previousPath?.isInside(folder) == true
    }

    /// In the order of the paths. Where one note took another's place, the deletion comes first.
    private static func pairs(from old: State, to new: State, under folder: NotePath?) -> [Pair] {
        let pairs: [Pair] = Set(old.keys).union(new.keys).compactMap { id in
            guard !NoteVersion.isSame(old[id], new[id]), let change = NoteChange(from: old[id], to: new[id]),
                touches(change, folder)
            else { return nil }
            return Pair(change: change, old: old[id]?.content ?? .empty, new: new[id]?.content ?? .empty)
        }
        return pairs.sorted { left, right in
            guard left.change.path == right.change.path else { return left.change.path < right.change.path }
            return left.change.kind == .deleted && right.change.kind != .deleted
        }
    }

    private func diffs(of pairs: [Pair]) throws -> [NoteDiff] {
        let reader: ContentReader = ContentReader(contents)
        var allowance: Int = Self.sizeLimit
        return try pairs.map { pair in
            try history.errand.cancellation.check()
            guard pair.old != pair.new else { return NoteDiff(change: pair.change, lines: []) }
            guard allowance > 0, try [pair.old, pair.new].allSatisfy({ try contents.pieces(of: $0, as: .text) != nil })
            else { return NoteDiff(change: pair.change, lines: nil) }
            allowance -= pair.old.size + pair.new.size
            let lines = UnifiedDiff.lines(from: try reader.bytes(of: pair.old), to: try reader.bytes(of: pair.new))
            return NoteDiff(change: pair.change, lines: lines?.map { Data($0) })
        }
    }
}
