import Glibc
import Notewrap
import NotewrapSupport
import NotewrapSystem

/// Reads files into the vault's store, for one worker.
struct FileReader {
    struct Reading {
        let content: Content
        let stamp: Stamp
        let isTrusted: Bool

        /// The version that the file shows. An executable bit counts only if it changed on disk, since some file
        /// systems make one up.
        func version(at path: NotePath, base: FileBase?) -> NoteVersion {
            var version = base?.note.version ?? NoteVersion(path: path, content: content, modified: 0)
            version.rename(to: path)
            if content != version.content || base == nil { version.modified = stamp.modified / 1_000_000 }
            if stamp.isExecutable != base?.stamp?.isExecutable {
                version.kind = stamp.isExecutable ? .executable : .file
            }
            version.content = content
            return version
        }
    }

    private static let attempts: Int = 5
    private static let filesAhead: Int = 32
    private static let bytesAhead: Int = 256 << 10

    let writer: PackWriter
    private let replica: Replica

    init(_ replica: Replica) throws { (writer, self.replica) = (try replica.contents.makeWriter(), replica) }

    /// Asks the disk for several files at a time. Waiting for each in turn takes twice as long when none is cached.
    func read(_ names: [Bytes], in directory: any FolderDirectory) throws -> [Result<Reading, SystemError>] {
        try names.batches(limit: Self.filesAhead).flatMap { names in
            for name in names.dropFirst() { directory.readAhead(name, count: Self.bytesAhead) }
            return try names.map { name in try attempt { try read(name, in: directory) } }
        }
    }

    /// Reads until the file holds still.
    ///
    /// - Throws: `SystemError` with EBUSY if it never does.
    func read(_ name: Bytes, in directory: any FolderDirectory) throws -> Reading {
        let clock = replica.environment.clock
        for attempt in 1...Self.attempts {
            let (file, now) = (try directory.openForReading(name), clock.now)
            let before = try file.status()
            guard before.isRegular else { throw SystemError(EBUSY, "read") }
            guard before.size <= Content.sizeLimit else { throw SystemError(EFBIG, "read") }
            let age = now - before.changed / 1_000_000
            // A file that has only just become empty is most likely in the middle of being saved.
            if before.size > 0 || attempt > 2 || !(0..<30).contains(age) {
                let content = try writer.add(expecting: before.size) { count in
                    try replica.cancellation.check()
                    let part = try file.read(upTo: count)
                    replica.environment.progress.advance(by: part.count)
                    return part
                }
                if try Stamp(file.status()) == Stamp(before) {
                    // A second write within one tick of the file system's clock would leave the same stamp.
                    let tick: Int64 = before.changed.isMultiple(of: 10_000_000) ? 2100 : 20
                    return Reading(content: content, stamp: Stamp(before), isTrusted: age > tick)
                }
            }
            clock.sleep(milliseconds: 10 * attempt)
        }
        throw SystemError(EBUSY, "read")
    }
}
