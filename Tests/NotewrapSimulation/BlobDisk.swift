import NotewrapCrypto
import NotewrapRelay
import NotewrapSupport

/// A relay's blobs, as files beside its simulated database. A write may vanish until it is flushed, and a removal is
/// final at once: the worst that a disk can do to each.
struct BlobDisk: BlobStore {
    private static let folder = "blobs/"
    private static let markerPath = folder + "marker"

    let disk: DatabaseDisk
    let options = "--blobs local"
    let description = "the simulated disk"

    func marker() throws -> Bytes? { try disk.contents(of: Self.markerPath) }

    func setMarker(_ marker: Bytes?) throws {
        guard let marker else { return try disk.remove(Self.markerPath) }
        // A real marker gets its name only once it is flushed.
        try disk.create(Self.markerPath, holding: marker, isFlushed: true)
    }

    func put(_ objects: [(name: ObjectName, blob: Blob)]) throws {
        for (name, blob) in objects {
            try disk.create(Self.folder + name.path, holding: Bytes(blob.data), isFlushed: false)
        }
        for (name, _) in objects { try disk.flush(Self.folder + name.path) }
    }

    func get(_ name: ObjectName, hash: Digest) throws -> Bytes? { try disk.contents(of: Self.folder + name.path) }

    func hasLost(_ name: ObjectName, size: Int) throws -> Bool {
        try disk.contents(of: Self.folder + name.path)?.count != size
    }

    func remove(_ names: [ObjectName]) throws { for name in names { try disk.remove(Self.folder + name.path) } }

    func list(while visit: ([ObjectName]) throws -> Bool) throws {
        _ = try visit(disk.fileNames.compactMap { ObjectName(path: String($0.dropFirst(Self.folder.count))) })
    }
}
