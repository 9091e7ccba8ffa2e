import Glibc
import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// Reads files for one worker: texts into the vault's store, and attachments only for their hashes.
struct FileReader {
    struct Reading {
        let content: Content
        let stamp: Stamp
        let isTrusted: Bool
        /// Nil where nothing could have been damaged.
        let appearance: Appearance?
        /// Its device, if its access time is still the one that sync gave it.
        let deviceIfUnread: UInt64?
    }

    typealias Opened = (file: any ReadableFile, time: Int64)

    private static let attempts: Int = 5
    /// All workers together keep so many files open.
    private static let filesAhead: Int = 32
    private static let bytesAhead: Int = 256 << 10

    let writer: PackWriter
    private let environment: Environment
    private let cancellation: Cancellation
    private let witness: ReadWitness?
    private let notesAppearance: Bool

    init(
        _ contents: ContentStore, environment: Environment, cancellation: Cancellation, witness: ReadWitness?,
        notesAppearance: Bool = true, leavingFiles: Bool = true
    ) throws {
        writer = try contents.makeWriter(leavingFiles: leavingFiles)
        self.environment = environment
        self.cancellation = cancellation
        self.witness = witness
        self.notesAppearance = notesAppearance
    }

    /// Asks the disk for several files at a time. Waiting for each in turn takes twice as long when none is cached.
    func read(_ names: [Bytes], in directory: any FolderDirectory) throws -> [Result<Reading, SystemError>] {
        try names.batches(limit: max(Self.filesAhead / environment.workers, 1)).flatMap { names in
            let now = environment.clock.now
            let files = [nil] + names.dropFirst().map { directory.openAhead($0, reading: Self.bytesAhead) }
            return try zip(names, files).map { name, file in
                try attempt { try read(name, in: directory, opened: file.map { ($0, now) }) }
            }
        }
    }

    /// Reads until the file holds still.
    ///
    /// - Throws: `SystemError` with EBUSY if it never does, and ETXTBSY for a database that is in use.
    func read(_ name: Bytes, in directory: any FolderDirectory, opened: Opened? = nil) throws -> Reading {
        let clock = environment.clock
        for attempt in 1...Self.attempts {
            let (file, before, now) = try open(name, in: directory, opened: attempt == 1 ? opened : nil)
            guard before.isRegular else { throw SystemError(EBUSY, "read") }
            guard before.size <= Content.sizeLimit else { throw SystemError(EFBIG, "read") }
            let age = now - before.changed / 1_000_000
            // A file that has only just become empty is most likely in the middle of being saved.
            if before.size > 0 || attempt > 2 || !(0..<30).contains(age) {
                func stored() throws -> (Content, Appearance?) {
                    try store(file, size: before.size, name, in: directory)
                }
                let (content, appearance) = try witness?.excusing(before.inode, stored) ?? stored()
                if case let stamp = Stamp(before), try Stamp(file.status()) == stamp {
                    return Reading(
                        content: content, stamp: stamp, isTrusted: stamp.isSettled(at: now), appearance: appearance,
                        deviceIfUnread: StaleSave.isUnreadTime(before.accessed) ? before.device : nil)
                }
            }
            clock.sleep(milliseconds: 10 * attempt)
        }
        throw SystemError(EBUSY, "read")
    }

    /// A file that has been renamed, deleted or written to since it was opened may not be the one at that name.
    private func open(_ name: Bytes, in directory: any FolderDirectory, opened: Opened?) throws
        -> (file: any ReadableFile, status: FileStatus, time: Int64)
    {
        if let opened, let status = try? opened.file.status(), Stamp(status).isSettled(at: opened.time) {
            return (opened.file, status, opened.time)
        }
        let file = try directory.openForReading(name)
        let now = environment.clock.now
        return (file, try file.status(), now)
    }

    private func store(_ file: any ReadableFile, size: Int, _ name: Bytes, in directory: any FolderDirectory) throws
        -> (Content, Appearance?)
    {
        guard !DatabaseFiles.isLive(name, size: size, in: directory) else { throw SystemError(ETXTBSY, "read") }
        var appearance: Appearance?
        let content = try writer.add(expecting: size) { count in
            try cancellation.check()
            let part = try file.read(upTo: count)
            if notesAppearance, appearance == nil { appearance = Appearance(of: part.prefix(Piece.sizeLimit + 1)) }
            environment.progress.advance(by: part.count)
            return part
        }
        guard !DatabaseFiles.isLive(name, size: size, in: directory) else { throw SystemError(ETXTBSY, "read") }
        return (content, appearance)
    }
}

typealias FreshFile = (path: NotePath, reading: FileReader.Reading)
