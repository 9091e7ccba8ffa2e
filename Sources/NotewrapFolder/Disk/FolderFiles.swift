import Glibc
import NotewrapCrypto
import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// What swapping files in and staging folders have in common.
struct FolderFiles {
    let root: any FolderDirectory
    let flusher: Flusher
    let inbox: Inbox
    let index: NoteIndex
    let log: VerifiedLog
    let errand: Errand
    let environment: Environment
    let deviceName: String

    func temporaryPrefix() -> Bytes { Self.temporaryPrefix(of: log.device, random: environment.random) }

    static func temporaryPrefix(of device: MemberKeys, random: any RandomSource) -> Bytes {
        Marker.temporaryPrefix(of: device.key.memberID) + Bytes(random.bytes(4).hex.utf8)
    }

    /// Makes a file that does not exist yet, or leaves none. It is flushed now if `flush` could not do that later.
    ///
    /// - Throws: `SystemError` with ESTALE if the only copy of an attachment is a file that has changed.
    func write(
        _ version: NoteVersion, as name: Bytes, in directory: any FolderDirectory, _ reader: ContentReader,
        _ template: NewFile
    ) throws {
        var file = template
        file.isExecutable = version.kind == .executable
        file.isPrivate = version.isPrivate
        file.modified = version.modifiedNanoseconds
        file.isFlushed = file.isFlushed || !flusher.flushesAll(directory)
        do {
            guard try !inbox.deliver(version.content, as: name, in: directory, file) else { return }
            try directory.create(name, as: file) { append in
                try reader.read(
                    version.content,
                    into: {
                        try errand.cancellation.check()
                        try append($0)
                        environment.progress.advance(by: $0.count)
                    })
            }
        } catch {
            if (error as? SystemError)?.code != EEXIST { try? directory.remove(name) }
            throw error is Unfetched ? SystemError(ESTALE, "copy \(version.path)") : error
        }
    }

    /// Gives a temporary file the name of a conflict copy of the note beside it.
    func nameAsCopy(_ temporary: Bytes, of path: NotePath) throws -> NotePath {
        let directory = try root.directory(path.parent)
        let date = environment.clock.today
        for counter in 1...1000 {
            let name = ConflictName(device: deviceName, date: date, counter: counter)
            let copy = name.applied(to: path, at: path, isFolder: false)
            guard try index.note(at: copy) == nil,
                try unless(EEXIST, do: { try directory.rename(temporary, to: copy.name) }) != nil
            else { continue }
            try flusher.flush([copy], made: [copy])
            return copy
        }
        throw SystemError(EEXIST, "keep a copy of \(path)")
    }

    /// Works on the items in parallel, opening a folder once for a run of them, and keeps their order.
    func inFolders<Item, Tool, Output>(
        _ items: [Item], path: (Item) -> NotePath, creating: Bool = false, tool: () throws -> Tool,
        finish: (Tool) throws -> Void = { _ in },
        _ work: (Item, Result<any FolderDirectory, any Error>, Tool) throws -> Output
    ) throws -> [Output] {
        // Threads that share a directory queue for its lock, so runs are long.
        let runs = Array(items.indices).grouped { path(items[$0]).parent }.flatMap { $0.elements.batches(limit: 4096) }
        let results = try environment.map(runs, with: tool, finish: finish) { run, tool in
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
