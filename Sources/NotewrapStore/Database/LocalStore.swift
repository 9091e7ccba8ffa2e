import NotewrapCrypto
import NotewrapKeyStore
import NotewrapProtocol
import NotewrapSQLite
import NotewrapSupport

/// Which sealed table or value a record belongs to. The numbers are stored.
package enum RecordKind: Int {
    case state, notes, paths, folders, outbox, aliases, contents, folderState, folderFiles, folderIntents, folderNames
    case unshownCode, lastFailure, recentDamage, keptBack, folderLandmarks, privateModes, wasteItems, wasteTexts
    case leftOut, departedModes, feed
    case connectionAttempts, localUpkeep
    case exclusions, shownNotes, privateDeletions, smallFolderNames
    case attachmentPlaces = 32
    case citations, faults, mirroredAttachments, attachmentDuties
    case usage = 48

    /// Which bits of a key's page count. A table that is always read whole has fewer pages to open.
    var pageMask: Int { self == .smallFolderNames ? 0x0f : 0xff }

    /// Whether only the holder of the folder's lock writes it.
    var belongsToFolder: Bool {
        switch self {
        case .folderState, .folderFiles, .folderIntents, .folderNames, .keptBack, .folderLandmarks, .privateModes,
            .leftOut, .departedModes, .exclusions, .shownNotes, .mirroredAttachments, .smallFolderNames:
            true
        case .state, .notes, .paths, .folders, .outbox, .aliases, .contents, .unshownCode, .lastFailure, .recentDamage,
            .wasteItems, .wasteTexts, .feed, .connectionAttempts, .localUpkeep, .attachmentPlaces, .citations, .faults,
            .attachmentDuties, .usage, .privateDeletions:
            false
        }
    }
}

/// Something decoded from records, changed in memory, and written back at the next commit.
package protocol Cached: AnyObject {
    init(store: LocalStore, kind: RecordKind)
    var hasChanges: Bool { get }
    func flush() throws
    func forget()
}

/// A device's database. Everything secret in it is a record, sealed under the storage key.
///
/// Tables and values change in memory, until a `Transaction` stores all the changes at once, or drops them.
package final class LocalStore {
    package let database: Database
    /// Spreads keys over pages in a way that someone without the storage key cannot predict.
    let pageSeed: UInt64
    package internal(set) var keys: Keys
    let random: any RandomSource
    /// Whether a second thread may seal pages while others are written.
    var sealsAhead: Bool = false
    private var caches: [(kind: RecordKind, cache: any Cached)] = []
    private var seenVersion: Int?

    /// Opens a store with the key that its binding names.
    package init(database: Database, binding: StoreBinding, key storageKey: StorageKey, random: any RandomSource) throws
    {
        (self.database, self.random) = (database, random)
        keys = try Keys(binding: binding, storage: storageKey)
        pageSeed = keys.secrets.pageSeed
    }

    /// Never frees the tables, for a process that is about to end: with many notes, that takes a while. They hold no key.
    package func abandonTables() { for (_, cache) in caches { _ = Unmanaged<AnyObject>.passRetained(cache) } }

    /// The one instance for this kind.
    package func cached<Cache: Cached>(_ kind: RecordKind) -> Cache {
        if let known = caches.first(where: { $0.kind == kind })?.cache as? Cache { return known }
        let cache = Cache(store: self, kind: kind)
        caches.append((kind, cache))
        return cache
    }

    func flush() throws { for (_, cache) in caches { try cache.flush() } }

    func hasChanges(where test: (RecordKind) -> Bool = { _ in true }) -> Bool {
        caches.contains { $0.cache.hasChanges && test($0.kind) }
    }

    func discard(where test: (RecordKind) -> Bool = { _ in true }) {
        for (kind, cache) in caches where test(kind) { cache.forget() }
    }

    /// Whether another connection has written since the last `catchUp`.
    func isBehind() throws -> Bool { try version() != seenVersion }

    /// The same, for a caller that will forget what it has in memory if so.
    func catchUp() throws -> Bool {
        let now = try version()
        return exchange(&seenVersion, with: now) != now
    }

    private func version() throws -> Int? { try database.first("PRAGMA data_version") { $0.int(0) } }

    func pages(of kind: RecordKind) throws -> [Int] {
        try database.all("SELECT page FROM records WHERE kind = ? ORDER BY page", kind.rawValue) { $0.int(0) }
    }

    func read(_ kind: RecordKind, page: Int) throws -> Bytes? {
        try database.first("SELECT sealed, key_id FROM records WHERE kind = ? AND page = ?", kind.rawValue, page) {
            row in
            guard let key = row.int(1) == keys.current.id ? keys.current : keys.secrets.previous, key.id == row.int(1)
            else {
                throw VaultError.downgraded("a record claims not to be sealed under the storage key")
            }
            do {
                return try Cobblestone.open(row.bytes(0), key: key.key, context: context(kind, page))
            } catch is CryptoError {
                throw VaultError.stateDamaged("one of its records does not open")
            }
        }
    }

    /// Nil deletes the record.
    func write(_ kind: RecordKind, page: Int, _ plaintext: Bytes?) throws {
        try write(kind, page: page, sealed: plaintext.map { try seal($0, as: kind, page: page) })
    }

    /// Any thread may call it.
    func seal(_ plaintext: Bytes, as kind: RecordKind, page: Int) throws -> Bytes {
        try Cobblestone.seal(plaintext, key: keys.current.key, context: context(kind, page), random: random)
    }

    func write(_ kind: RecordKind, page: Int, sealed: Bytes?) throws {
        guard let sealed else {
            try database.run("DELETE FROM records WHERE kind = ? AND page = ?", kind.rawValue, page)
            return
        }
        try database.run(
            "INSERT INTO records VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET key_id = ?3, sealed = ?4",
            kind.rawValue, page, keys.current.id, sealed)
    }

    private func context(_ kind: RecordKind, _ page: Int) -> Bytes {
        labelled("local-record", [keys.binding.store.bytes, kind.rawValue.encoded, page.encoded])
    }
}
