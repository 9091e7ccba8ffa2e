import NotewrapSupport

/// The folders that were moved as a whole, worked out from where the notes were and where they are.
///
/// A folder has moved if it is gone, and most of its notes that are left went to one folder that is new. Emptying a
/// folder into one that was there already is no move.
package struct FolderMoves {
    package struct Move: Equatable, BinaryCodable {
        package let source: NotePath
        package let target: NotePath

        package init(source: NotePath, target: NotePath) {
            self.source = source
            self.target = target
        }

        package init(from reader: inout ByteReader) throws {
            self.init(source: try reader.value(), target: try reader.value())
        }

        package func write(to writer: inout ByteWriter) {
            writer.value(source)
            writer.value(target)
        }
    }

    private var targets: [NotePath: NotePath] = [:]

    /// Takes every note, whether or not it moved.
    package init(before: [NoteID: NoteVersion], after: [NoteID: NoteVersion]) {
        let oldFolders = Self.folders(of: before.values)
        let newFolders = Self.folders(of: after.values)
        var survivors: [NotePath: Int] = [:]
        var votes: [NotePath: [NotePath: Int]] = [:]
        for (id, old) in before {
            guard let new = after[id]?.path, new != old.path else { continue }
            for folder in old.path.ancestors where !newFolders.contains(folder) {
                survivors[folder, default: 0] += 1
                let rest = old.path.bytes.dropFirst(folder.bytes.count)
                guard new.bytes.count > rest.count, new.bytes.suffix(rest.count) == rest else { continue }
                votes[folder, default: [:]][NotePath(bytes: Bytes(new.bytes.dropLast(rest.count))), default: 0] += 1
            }
        }
        for (folder, counts) in votes {
            targets[folder] =
                counts.first { $0.value * 2 > survivors[folder, default: 0] && !oldFolders.contains($0.key) }?.key
        }
    }

    package var isEmpty: Bool { targets.isEmpty }

    /// The moves that are not inside another, in the order of their sources.
    package var outermost: [Move] {
        targets.filter { !$0.key.ancestors.contains { targets[$0] != nil } }.map { Move(source: $0, target: $1) }
            .sorted { $0.source < $1.source }
    }

    /// Where the folder itself has gone. Nil if it has not moved.
    package func target(of folder: NotePath) -> NotePath? { targets[folder] ?? destination(of: folder) }

    /// Where something that was left behind belongs. Nil if no folder above it has moved.
    package func destination(of path: NotePath) -> NotePath? {
        move(around: path).map { path.moved(from: $0.source, to: $0.target) }
    }

    /// The move of the nearest folder above the path that has moved.
    package func move(around path: NotePath) -> Move? {
        path.ancestors.lazy.compactMap { folder in targets[folder].map { Move(source: folder, target: $0) } }.first
    }

    private static func folders(of versions: some Sequence<NoteVersion>) -> Set<NotePath> {
        var folders: Set<NotePath> = []
        for version in versions {
            var next = version.kind == .folder ? version.path : version.path.parent
            while let folder = next, folders.insert(folder).inserted { next = folder.parent }
        }
        return folders
    }
}
