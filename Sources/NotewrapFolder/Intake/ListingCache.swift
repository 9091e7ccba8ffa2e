import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// Remembers the names in folders, for one scan's workers. Listing them is a fifth of a scan, and a folder whose
/// change time is the same has the same names.
final class ListingCache {
    private struct Entry: BinaryCodable {
        let stamp: Stamp
        let names: Bytes

        init(stamp: Stamp, names: Bytes) { (self.stamp, self.names) = (stamp, names) }

        init(from reader: inout ByteReader) throws { (stamp, names) = try (reader.value(), reader.bytes()) }

        func write(to writer: inout ByteWriter) {
            writer.value(stamp)
            writer.bytes(names)
        }
    }

    /// A folder must have been still for longer than any tick of a file system's clock, or a second change could leave
    /// the same time. It also spares rewriting the names of a folder that is being worked in.
    private static let stillMilliseconds: Int64 = 2100
    private static let sizeLimit: Int = 16 << 20

    /// Held by whichever worker uses the device's store.
    let lock: Lock = Lock()
    /// Small folders are many and share a few pages. A large one, which is slow to store again, has a page nearly alone.
    private let tables: (small: PagedTable<NotePath, Entry>, large: PagedTable<NotePath, Entry>)
    private let clock: any WallClock
    private let isTrusting: Bool
    private var current: [NotePath: Stamp] = [:]
    /// The folders whose names came from here, and not from the disk.
    private(set) var recalled: Set<NotePath> = []

    /// - Parameter isTrusting: False lists every folder again.
    init(_ records: LocalStore, clock: any WallClock, isTrusting: Bool) {
        tables = (records.cached(.smallFolderNames), records.cached(.folderNames))
        self.clock = clock
        self.isTrusting = isTrusting
    }

    func listing(of folder: NotePath, _ directory: any FolderDirectory) throws -> Listing {
        let now = clock.now
        guard let stamp = try directory.statusVouchingForNames().map(Stamp.init) else { return try directory.listing() }
        let table = stamp.size > 4096 ? tables.large : tables.small
        let known: Bytes? = try lock.withLock {
            guard isTrusting, let entry = try table.get(folder), entry.stamp == stamp else { return nil }
            current[folder] = stamp
            recalled.insert(folder)
            return entry.names
        }
        if let known { return Listing(packed: known) }

        let listing = try directory.listing()
        if now - stamp.changed / 1_000_000 > Self.stillMilliseconds, case let names = listing.packed,
            names.count <= Self.sizeLimit
        {
            try lock.withLock {
                try table.set(folder, Entry(stamp: stamp, names: names))
                current[folder] = stamp
            }
        }
        return listing
    }

    /// Forgets the folders that have changed or gone. Call it once every folder has been listed.
    func dropOutdated() throws {
        guard try current.count != tables.small.count() + tables.large.count() else { return }
        for table in [tables.small, tables.large] {
            for (folder, entry) in try table.all() where current[folder] != entry.stamp { try table.set(folder, nil) }
        }
    }
}
