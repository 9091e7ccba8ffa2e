import NotewrapCrypto
import NotewrapProtocol
import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// The part of a file's status that tells whether it has changed. The change time catches a rewrite that keeps the
/// size and the modification time.
struct Stamp: Equatable, BinaryCodable {
    struct Identity: Hashable {
        let inode: UInt64
        let born: Int64
    }

    var size: Int
    var inode: UInt64
    var modified: Int64
    var changed: Int64
    var born: Int64
    var isExecutable: Bool
    /// Whether only its owner may use it. A database of version 1 does not say.
    var isPrivate: Bool?

    init(_ status: FileStatus) {
        (isExecutable, size, inode) = (
            status.kind == .executable, min(status.size, ByteReader.largestNumber), status.inode
        )
        (modified, changed, born) = (status.modified, status.changed, status.born)
        isPrivate = Access(status).isForOwnerAlone
    }

    /// A new mode shows in the change time.
    static func == (left: Stamp, right: Stamp) -> Bool {
        (left.isExecutable, left.size, left.inode, left.modified, left.changed, left.born)
            == (right.isExecutable, right.size, right.inode, right.modified, right.changed, right.born)
    }

    func isOfSameFile(as other: Stamp) -> Bool { inode == other.inode && born == other.born }

    /// Inode numbers are reused at once, so a number alone proves nothing.
    var identity: Identity? { born == 0 ? nil : Identity(inode: inode, born: born) }

    /// Whether any write from this moment on would show. One within a tick of the file system's clock may not.
    func isSettled(at milliseconds: Int64) -> Bool {
        milliseconds - changed / 1_000_000 > (changed.isMultiple(of: 10_000_000) ? 2100 : 20)
    }

    init(from reader: inout ByteReader) throws {
        let bits: Int = try reader.number(max: 5)
        isExecutable = bits % 2 == 1
        isPrivate = bits < 2 ? nil : bits >= 4
        (size, inode) = (try reader.number(), try reader.varint())
        (modified, changed, born) = (try reader.signed(), try reader.signed(), try reader.signed())
    }

    func write(to writer: inout ByteWriter) {
        writer.number((isExecutable ? 1 : 0) + (isPrivate.map { $0 ? 4 : 2 } ?? 0))
        writer.number(size)
        writer.varint(inode)
        writer.signed(modified)
        writer.signed(changed)
        writer.signed(born)
    }
}

/// The version of a note that a file last agreed with. Folder and vault merge against it.
struct FileBase: BinaryCodable {
    var note: NoteRecord
    var stamp: Stamp?
    /// False if the file could have changed again without its stamp showing it, so it must be read.
    var isTrusted: Bool = false
    /// The file has been ignored since, so its absence says nothing.
    var wasIgnored: Bool = false
    /// The text that sync replaced with this version, which an editor may still hold.
    var earlier: Content?

    var isFolder: Bool { note.version.kind == .folder }

    func write(to writer: inout ByteWriter) {
        writer.value(note)
        writer.optional(stamp)
        writer.flag(isTrusted)
        writer.byte((wasIgnored ? 1 : 0) | (earlier == nil ? 0 : 2))
        if let earlier { writer.value(earlier) }
    }
}

extension FileBase {
    init(from reader: inout ByteReader) throws {
        self.init(note: try reader.value(), stamp: try reader.optional(), isTrusted: try reader.flag())
        let bits = try reader.byte()
        wasIgnored = bits & 1 != 0
        if bits & 2 != 0 { earlier = try reader.value() as Content }
    }
}

/// A file that is about to be created, replaced or removed. Once stored, its temporary file is on disk.
struct Intent: BinaryCodable {
    var path: NotePath
    /// Holds the new content until the swap, and the displaced file after it.
    var temporary: Bytes
    var new: NoteRecord?

    /// Where the displaced file goes on a file system that cannot exchange two names.
    var aside: Bytes { temporary + Bytes(".old".utf8) }

    func write(to writer: inout ByteWriter) {
        writer.value(path)
        writer.bytes(temporary)
        writer.optional(new)
    }
}

extension Intent {
    init(from reader: inout ByteReader) throws {
        self.init(path: try reader.value(), temporary: try reader.bytes(), new: try reader.optional())
    }
}

/// A new folder that has been built under a temporary name, and is about to get its own.
struct StagedFolder: BinaryCodable {
    var path: NotePath
    var temporary: Bytes
    var notes: [NoteRecord]

    /// Where something in the folder is until then.
    func staged(_ inside: NotePath) -> NotePath {
        inside.moved(from: path, to: (path.parent ?? .root).appending(temporary))
    }

    func write(to writer: inout ByteWriter) {
        writer.value(path)
        writer.bytes(temporary)
        writer.list(notes)
    }
}

extension StagedFolder {
    init(from reader: inout ByteReader) throws {
        self.init(path: try reader.value(), temporary: try reader.bytes(), notes: try reader.list())
    }
}

struct Intents: BinaryCodable {
    let files: [Intent]
    let folders: [StagedFolder]

    init(files: [Intent] = [], folders: [StagedFolder] = []) { (self.files, self.folders) = (files, folders) }

    init(from reader: inout ByteReader) throws { (files, folders) = try (reader.list(), reader.list()) }

    func write(to writer: inout ByteWriter) {
        writer.list(files)
        writer.list(folders)
    }
}

struct FolderState: BinaryCodable, Equatable {
    /// Also in the marker, and new whenever the bases change. If the two differ, one side was restored or replaced.
    var generation: RandomID
    /// What the marker says until it has been rewritten.
    var markerGeneration: RandomID
    /// The latest entry that the folder showed in full.
    var mirrored: Position = Position(sequence: 0, hash: .zero)
    var rules: Digest = .zero
    /// How the temporary files of the last few batches that were swapped in begin. Any of those may hold an edit.
    var swappedBatches: [Bytes] = []
    /// For each page, the digest of the scan that last agreed with its bases, or 0. A page whose scan gives the
    /// same digest is not even opened.
    var digests: [UInt64] = [UInt64](repeating: 0, count: PageSet.pageCount)

    init(generation: RandomID) { (self.generation, markerGeneration) = (generation, generation) }

    init(from reader: inout ByteReader) throws {
        (generation, markerGeneration) = (try reader.value(), try reader.value())
        (mirrored, rules) = (try reader.value(), try reader.value())
        swappedBatches = try reader.list()
        digests = try digests.map { _ in try reader.varint() }
    }

    func write(to writer: inout ByteWriter) {
        writer.value(generation)
        writer.value(markerGeneration)
        writer.value(mirrored)
        writer.value(rules)
        writer.list(swappedBatches)
        for digest in digests { writer.varint(digest) }
    }
}
