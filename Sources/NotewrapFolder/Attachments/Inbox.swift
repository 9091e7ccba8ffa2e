import Glibc
import Notewrap
import NotewrapCrypto
import NotewrapSupport
import NotewrapSystem

/// Where attachments wait between their download and their swap, since no lock on the folder is held across a request.
///
/// It is a hidden folder at the top of each disk, for its owner alone. What an interrupted sync left in it spares the next
/// one that much of the download, but is never trusted.
final class Inbox {
    struct Download {
        let top: NotePath
        let stamp: Stamp
        let isExecutable: Bool
        let appearance: Appearance
        let start: Bytes
    }

    /// What the folder is waiting for, with the content that the file has now.
    struct Wish {
        let note: NoteRecord
        let old: Content?
        let top: NotePath
    }

    let name: Bytes
    /// What the last writing of the folder could not do without the relay.
    var wishes: [Wish] = []
    /// Attachments whose files in the folder have turned out to hold something else.
    private(set) var unreadable: Set<Content> = []
    /// Downloads that one file alone is waiting for, and may be moved there.
    var movable: Set<Content> = []
    private(set) var downloads: [Content: Download] = [:]
    private let root: any FolderDirectory
    /// The tops of the disks that are known to have one.
    private var tops: Set<NotePath> = []

    init(in root: any FolderDirectory, device: String) {
        self.root = root
        name = Marker.temporaryPrefix(of: device) + Bytes("incoming".utf8)
    }

    /// Takes its own folders out of the temporary files that a scan has found.
    func claim(among leftovers: [NotePath]) -> [NotePath] {
        tops.formUnion(leftovers.filter { $0.name == name }.map { $0.parent ?? .root })
        return leftovers.filter { $0.name != name }
    }

    /// What an earlier download of it left.
    func remains(of wish: Wish) -> (any PositionedFile)? {
        guard let directory = try? folder(at: wish.top) else { return nil }
        let (own, aside) = (
            Self.name(of: wish.note.version.content), Self.name(of: wish.note.version.content, isOld: true)
        )
        // A second try that is cut short early must not cost what the first had got.
        if let size = try? directory.status(of: own).size, size >= (try? directory.status(of: aside).size) ?? 0 {
            try? directory.rename(own, over: aside)
        }
        return try? directory.openForReading(aside)
    }

    /// - Parameter fill: Throws if the bytes are not the note's.
    func receive(_ wish: Wish, fill: (AttachmentSink.Append) throws -> Void) throws {
        let top = try root.directory(wish.top)
        if try unless(ENOENT, do: { try top.status(of: name) }) == nil {
            try top.makeDirectory(name, access: Access(top.status(of: [])).forOwnerAlone)
        }
        tops.insert(wish.top)
        let (directory, version) = (try top.subdirectory(name), wish.note.version)
        let file = Self.name(of: version.content)
        var start: (appearance: Appearance, bytes: Bytes)?
        try unless(ENOENT) { try directory.remove(file) }
        do {
            try directory.create(file, as: NewFile(isExecutable: version.kind == .executable, isFlushed: false)) {
                append in
                try withoutActuallyEscaping(append) { append in
                    try fill { chunk in
                        start = start ?? (Appearance(of: chunk), Bytes(chunk.prefix(Appearance.databaseHeader.count)))
                        try append(chunk)
                    }
                }
            }
        } catch let error as SystemError {
            // It may be what has filled the disk.
            try? directory.remove(file)
            try? directory.remove(Self.name(of: version.content, isOld: true))
            throw error
        } catch {
            if start == nil { try? directory.remove(file) }
            throw error
        }
        try? directory.remove(Self.name(of: version.content, isOld: true))
        downloads[version.content] = Download(
            top: wish.top, stamp: Stamp(try directory.status(of: file)), isExecutable: version.kind == .executable,
            appearance: start?.appearance ?? .blank, start: start?.bytes ?? [])
    }

    /// Makes a file from a download. False if there is none. Workers may share it.
    ///
    /// - Throws: `SystemError` with ESTALE if the download has been tampered with or taken.
    func deliver(_ content: Content, as target: Bytes, in directory: any FolderDirectory, _ new: NewFile) throws -> Bool
    {
        guard let download = downloads[content] else { return false }
        let file = Self.name(of: content)
        guard let source = try unless(ENOENT, do: { try folder(at: download.top) }),
            try unless(ENOENT, do: { try source.status(of: file) }).map(Stamp.init) == download.stamp
        else { throw SystemError(ESTALE, "read its download") }
        if movable.contains(content), download.isExecutable == new.isExecutable,
            try directory.takeOver(file, from: source, as: target, new)
        {
            return true
        }
        let bytes = try source.openForReading(file)
        try directory.create(target, as: new) { append in
            let hash = SHA256()
            while case let part = try bytes.read(upTo: 1 << 20), !part.isEmpty {
                hash.update(part[...])
                try append(part[...])
            }
            guard hash.finish() == content.hash else { throw SystemError(ESTALE, "read its download") }
        }
        return true
    }

    /// What a file was to be made from has changed, so it has to come from the relay.
    func noteStale(_ content: Content) {
        downloads[content] = nil
        unreadable.insert(content)
    }

    /// Forgets the downloads, and deletes them but for those that a file is still waiting for.
    func release(keeping kept: Set<Content>) {
        for (content, download) in downloads.sorted(by: { $0.key.hash < $1.key.hash }) where !kept.contains(content) {
            try? folder(at: download.top).remove(Self.name(of: content))
        }
        downloads = [:]
    }

    /// Deletes all that no file is waiting for.
    func tidy(keeping kept: Set<Content>) {
        let names = Set(kept.flatMap { [Self.name(of: $0), Self.name(of: $0, isOld: true)] })
        for top in tops.sorted() {
            guard let directory = try? folder(at: top) else { continue }
            for file in (try? directory.names()) ?? [] where !names.contains(file) { try? directory.removeTree(file) }
            try? root.directory(top).removeDirectory(name)
        }
    }

    private func folder(at top: NotePath) throws -> any FolderDirectory { try root.directory(top).subdirectory(name) }

    private static func name(of content: Content, isOld: Bool = false) -> Bytes {
        Bytes((content.hash.bytes.hex + (isOld ? ".old" : "")).utf8)
    }
}
