import NotewrapSupport

/// Notes by their paths, no two of which are in each other's way.
protocol NoteTree {
    func note(at path: NotePath) throws -> NoteRecord?
    func hasChildren(_ path: NotePath) throws -> Bool
    @discardableResult
    func remove(_ id: NoteID) throws -> NoteVersion?
    /// The note must not be in already, and nothing may be in its way.
    func insert(_ id: NoteID, _ version: NoteVersion) throws
}

extension NoteTree {
    func findObstacle(to path: NotePath, kind: NoteVersion.Kind) throws -> NotePath? {
        if try note(at: path) != nil || (kind != .folder && hasChildren(path)) { return path }
        var above = path.parent
        while let folder = above, try !hasChildren(folder) {
            if try note(at: folder)?.version.kind ?? .folder != .folder { return folder }
            above = folder.parent
        }
        return nil
    }

    /// Makes all of an entry's changes or none, and returns what each note was before.
    func make(_ changes: [Change]) throws -> [NoteVersion?] {
        let before = try changes.map { try remove($0.id) }
        for change in changes {
            guard let version = change.version else { continue }
            guard try findObstacle(to: version.path, kind: version.kind) == nil else {
                for change in changes { try remove(change.id) }
                for (change, old) in zip(changes, before) { if let old { try insert(change.id, old) } }
                throw FormatError("it puts two notes at \(version.path)")
            }
            try insert(change.id, version)
        }
        return before
    }
}

/// A tree in memory, for whoever replays a log without being a device.
package final class LooseTree: NoteTree {
    private var notes: [NotePath: NoteRecord] = [:]
    private var paths: [NoteID: NotePath] = [:]
    /// How many notes are anywhere below each folder.
    private var counts: [NotePath: Int] = [:]

    package init() {}

    /// - Throws: `FormatError` if the changes put two notes at one path. None is made then.
    package func apply(_ changes: [Change]) throws { _ = try make(changes) }

    func note(at path: NotePath) -> NoteRecord? { notes[path] }

    func hasChildren(_ path: NotePath) -> Bool { counts[path, default: 0] > 0 }

    func remove(_ id: NoteID) -> NoteVersion? {
        guard let path = paths.removeValue(forKey: id) else { return nil }
        for folder in path.ancestors { counts[folder, default: 0] -= 1 }
        return notes.removeValue(forKey: path)?.version
    }

    func insert(_ id: NoteID, _ version: NoteVersion) {
        notes[version.path] = NoteRecord(id: id, version: version)
        paths[id] = version.path
        for folder in version.path.ancestors { counts[folder, default: 0] += 1 }
    }
}
