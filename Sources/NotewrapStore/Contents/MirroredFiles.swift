import NotewrapCrypto
import NotewrapSupport
import NotewrapSystem

/// A file that several threads may read at once.
package protocol PositionedFile {
    /// Reads `count` bytes, or fewer only at the end.
    func read(upTo count: Int, at offset: Int) throws -> Bytes
}

extension File: PositionedFile {}

extension PositionedFile {
    /// Nil if the file cannot be read, or has other bytes there.
    package func chunk(_ chunk: Content, at offset: Int) -> Bytes? {
        (try? read(upTo: chunk.size, at: offset)).flatMap { Content(of: $0) == chunk ? $0 : nil }
    }
}

/// The attachments that have no copy but their files in the folder. A file may have changed since it was listed here,
/// so whatever is read from it is checked against its hash. Workers may share it.
package final class MirroredFiles {
    package typealias Opener = @Sendable (_ folder: Bytes, _ path: NotePath) throws -> any PositionedFile

    struct Row: BinaryCodable {
        /// Stays when the files have gone, so that the brake can tell what they were.
        let appearance: Appearance
        var paths: [NotePath] = []

        func write(to writer: inout ByteWriter) {
            writer.byte(appearance.rawValue)
            writer.list(paths)
        }
    }

    /// Follows no symlink inside the folder.
    static let onDisk: Opener = { folder, path in
        let folders = (path.parent?.bytes ?? []).split(separator: .slash)
        return try folders.reduce(Directory(path: folder.text)) { try $0.directory(Bytes($1)) }.openUnnoticed(path.name)
    }

    /// Of many files with the same bytes, so many are tried.
    private static let filesTried: Int = 16

    let hashed: HashedChunks = HashedChunks()
    private let rows: PagedTable<Content, Row>
    private let lock: Lock
    private let folder: FolderAttachment
    private let open: Opener

    init(rows: PagedTable<Content, Row>, lock: Lock, folder: FolderAttachment, open: @escaping Opener) {
        self.rows = rows
        self.lock = lock
        self.folder = folder
        self.open = open
    }

    var isEmpty: Bool { get throws { try lock.withLock { try rows.usedPages() == .none } } }

    /// Whether a file was last seen to hold it.
    package func has(_ content: Content) throws -> Bool { try row(content)?.paths.isEmpty == false }

    /// Nil for a content that has never been in the folder as an attachment.
    package func appearance(of content: Content) throws -> Appearance? { try row(content)?.appearance }

    /// A chunk of an attachment, from any file that still has it.
    package func chunk(_ chunk: Content, at offset: Int, of whole: Content) throws -> Bytes? {
        try source(of: whole).chunk(chunk, at: offset)
    }

    /// For threads that must keep away from the database.
    package func source(of content: Content) throws -> Source {
        Source(
            folder: folder.path, paths: Array(try row(content)?.paths.suffix(Self.filesTried) ?? []), open: open,
            hashed: hashed)
    }

    /// Call before a file's base is set to this attachment.
    package func register(_ content: Content, as appearance: Appearance) throws {
        try lock.withLock { if try rows.get(content) == nil { try rows.set(content, Row(appearance: appearance)) } }
    }

    /// Follows a change of a file's base. Text is passed over.
    package func note(_ path: NotePath, from old: @autoclosure () throws -> Content?, to new: Content?) throws {
        guard try !isEmpty else { return }
        let old = try old()
        try lock.withLock {
            if let old, old != new, var row = try rows.get(old) {
                row.paths.removeAll { $0 == path }
                try rows.set(old, row)
            }
            if let new, var row = try rows.get(new), !row.paths.contains(path) {
                row.paths.append(path)
                try rows.set(new, row)
            }
        }
    }

    /// For when the bases are forgotten.
    package func forgetPaths() throws {
        try lock.withLock {
            for (content, row) in try rows.all() where !row.paths.isEmpty {
                try rows.set(content, Row(appearance: row.appearance))
            }
        }
    }

    /// Forgets the attachments that no file has, and returns the others.
    func dropAbsent() throws -> Set<Content> {
        try lock.withLock {
            for (content, row) in try rows.all() where row.paths.isEmpty { try rows.set(content, nil) }
            return Set(try rows.all().map(\.key))
        }
    }

    private func row(_ content: Content) throws -> Row? { try lock.withLock { try rows.get(content) } }
}

extension MirroredFiles {
    /// The files that held one attachment.
    package struct Source: Sendable {
        fileprivate let folder: Bytes?
        fileprivate let paths: [NotePath]
        fileprivate let open: Opener
        fileprivate let hashed: HashedChunks

        package func chunk(_ chunk: Content, at offset: Int) -> Bytes? {
            guard let folder else { return nil }
            for path in paths.reversed() {
                guard let bytes = try? open(folder, path).read(upTo: chunk.size, at: offset) else { continue }
                if hashed.matches(bytes, chunk) { return bytes }
            }
            return nil
        }
    }
}

extension MirroredFiles.Row {
    init(from reader: inout ByteReader) throws {
        self.init(appearance: try reader.tag("appearance"), paths: try reader.list())
    }
}
