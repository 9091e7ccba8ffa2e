import Notewrap
import NotewrapSupport
import NotewrapSystem

/// What swapping files in and staging folders have in common.
extension Mirror {
    func temporaryPrefix() -> Bytes { NotePath.temporaryPrefix + Bytes(replica.environment.random.bytes(4).hex.utf8) }

    /// Makes a file that does not exist yet, or leaves none.
    func write(
        _ version: NoteVersion, as name: Bytes, in directory: any FolderDirectory, _ reader: ContentReader,
        permissions: UInt16? = nil, flush: Bool
    ) throws {
        let file = NewFile(
            isExecutable: version.kind == .executable, permissions: permissions, modified: version.modifiedNanoseconds,
            isFlushed: flush)
        do {
            try directory.create(name, as: file) { append in
                try reader.read(version.content) {
                    try replica.cancellation.check()
                    try append($0)
                    replica.environment.progress.advance(by: $0.count)
                }
            }
        } catch {
            try? directory.remove(name)
            throw error
        }
    }

    /// The base of a file that has just been written.
    ///
    /// A rewrite within one tick of the file system's clock that keeps both size and modification time would leave the
    /// same stamp. So the next scan reads the file again, unless that would be costly.
    func base(ofWritten note: NoteRecord, stamp: Stamp?, among count: Int) -> FileBase {
        FileBase(
            note: note, stamp: stamp,
            isTrusted: stamp != nil && (!Self.isFew(count) || note.version.content.size > Piece.sizeLimit))
    }

    /// Works on the items in parallel, opening a folder once for a run of them, and keeps their order.
    func inFolders<Item, Tool, Output>(
        _ items: [Item], path: (Item) -> NotePath, creating: Bool = false, tool: () throws -> Tool,
        finish: (Tool) throws -> Void = { _ in },
        _ work: (Item, Result<any FolderDirectory, any Error>, Tool) throws -> Output
    ) throws -> [Output] {
        // Threads that share a directory queue for its lock, so runs are long.
        let runs = Array(items.indices).grouped { path(items[$0]).parent }.flatMap { $0.elements.batches(limit: 4096) }
        let results = try replica.environment.map(runs, with: tool, finish: finish) { run, tool in
            let directory = Result { try root.directory(path(items[run[0]]).parent, creating: creating) }
            return try run.map { try work(items[$0], directory, tool) }
        }
        var ordered = [Output?](repeating: nil, count: items.count)
        for (number, output) in zip(runs.joined(), results.joined()) { ordered[number] = output }
        return ordered.compactMap { $0 }
    }
}

extension NoteVersion {
    var modifiedNanoseconds: Int64 { min(max(modified, -9_000_000_000_000), 9_000_000_000_000) * 1_000_000 }
}
