import CLinux
import Glibc
import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport
import NotewrapSystem
import Synchronization

/// Blobs as files, in up to 256 folders under `blobs` in a relay's data directory.
package final class DiskBlobStore: BlobStore {
    private static let markerName: Bytes = Bytes("marker".utf8)

    package let options: String = Placement.localOptions
    /// Opened anew for each use, so that nothing is written where a restart would not find it.
    private let path: String
    /// The folders whose own names are known to be durable.
    private let flushedFolders: Mutex<Set<String>> = Mutex([])

    package init(dataDirectory: String) { path = dataDirectory + "/blobs" }

    package var description: String { path.printable }

    package func marker() throws -> Bytes? {
        try unless(ENOENT) { try Directory(path: path).open(Self.markerName).read(upTo: 1024) }
    }

    package func setMarker(_ marker: Bytes?) throws {
        let root: Directory = try Directory.create(path: path)
        if let marker {
            Self.spreadFolders(of: root)
            let temporary: Bytes = Bytes("marker-\(SystemRandom().bytes(6).hex).partial".utf8)
            return try root.replace(Self.markerName, with: marker, via: temporary)
        }
        try unless(ENOENT) { try root.remove(Self.markerName) }
        try root.file.flush()
    }

    package func put(_ objects: [(name: ObjectName, blob: Blob)]) throws {
        do {
            for (name, objects) in objects.grouped(by: \.name.folder) {
                let folder: Directory = try makeFolder(name)
                // All are on their way before the first is waited for, so a journal commits them together.
                let files: [File] = try objects.map { try startWriting($0.blob, as: $0.name, in: folder) }
                for file in files { try file.flush() }
                try folder.file.flush()
            }
        } catch {
            // A full disk needs the room back.
            try? remove(objects.map(\.name))
            throw error
        }
    }

    /// It does not check the hash: the device does, and a second try would read the same bytes.
    package func get(_ name: ObjectName, hash: Digest) throws -> Bytes? {
        try unless(ENOENT) {
            let file: File = try File(Bytes(location(of: name).utf8), flags: O_RDONLY | O_NONBLOCK)
            return try file.read(upTo: min(file.status().size, Limits.blob))
        }
    }

    package func hasLost(_ name: ObjectName, size: Int) throws -> Bool {
        try unless(ENOENT) { try File(Bytes(location(of: name).utf8), flags: O_RDONLY | O_NONBLOCK).status().size }
            != size
    }

    package func remove(_ names: [ObjectName]) throws {
        for file in names.map(location) {
            try unless(ENOENT) { try systemCall("remove \(file.printable)") { unlink(file) } }
        }
    }

    package func list(while visit: ([ObjectName]) throws -> Bool) throws {
        for folder in (0...UInt8.max).map({ [$0].hex }) {
            guard let names = try unless(ENOENT, do: { try Directory(path: path + "/" + folder).names() }) else {
                continue
            }
            guard try visit(names.compactMap { ObjectName(path: folder + "/" + $0.text) }) else { return }
        }
    }

    /// As `chattr +T`, which other file systems refuse. ext4 would put every file's inode into the same few groups, and
    /// without a journal it searches past each one there that was deleted lately.
    private static func spreadFolders(of root: Directory) {
        let getFlags: UInt = 0x8008_6601
        let setFlags: UInt = 0x4008_6602
        let topOfHierarchies: Int32 = 0x2_0000
        var flags: [Int32] = [0, 0]
        guard ioctl(root.file.descriptor, getFlags, &flags) == 0 else { return }
        flags[0] |= topOfHierarchies
        _ = ioctl(root.file.descriptor, setFlags, &flags)
    }

    private func location(of name: ObjectName) -> String { path + "/" + name.path }

    private func makeFolder(_ name: String) throws -> Directory {
        // Without this, a disk that was unmounted would have its blobs written underneath it.
        guard access(path + "/" + Self.markerName.text, F_OK) == 0 else {
            throw BlobStoreError("\(description) or its marker was deleted or moved while the relay ran. Move it back.")
        }
        let root: Directory = try Directory(path: path)
        let isNew: Bool = try unless(EEXIST) { try root.makeDirectory(Bytes(name.utf8), permissions: 0o700) } != nil
        if isNew || !flushedFolders.withLock({ $0.contains(name) }) {
            try root.file.flush()
            flushedFolders.withLock { _ = $0.insert(name) }
        }
        return try Directory(path: path + "/" + name)
    }

    private func startWriting(_ blob: Blob, as name: ObjectName, in folder: Directory) throws -> File {
        let file: File = try folder.open(Bytes(name.description.utf8), flags: O_WRONLY | O_CREAT | O_TRUNC)
        try file.write(blob.data)
        nw_start_writeback(file.descriptor)
        return file
    }
}
