import NotewrapCrypto
import NotewrapKeyStore
import NotewrapProtocol
import NotewrapSQLite
import NotewrapSupport

/// Which sealed table or value a record belongs to. The numbers are stored.
package enum RecordKind: Int {
    case state, notes, paths, folders, outbox, aliases, contents, folderState, folderFiles, folderIntents, folderNames
    case unshownCode, lastFailure, recentDamage, keptBack, folderLandmarks, privateModes, wasteItems, wasteTexts
    case leftOut, departedModes
}

/// Something decoded from records, changed in memory, and written back at the next commit.
package protocol Cached: AnyObject {
    init(store: LocalStore, kind: RecordKind)
    func flush() throws
    func forget()
}

/// A device's database. Everything secret in it is a record, sealed under the storage key.
///
/// Tables and values change in memory. `commit` stores all the changes at once, and `discard` drops them.
package final class LocalStore {
    package let database: Database
    /// Spreads keys over pages in a way that someone without the storage key cannot predict.
    let pageSeed: UInt64
    var keys: Keys
    let random: any RandomSource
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

    /// Stores every change made in memory, in one transaction with whatever `also` writes.
    func commit(durable: Bool = true, also: () throws -> Void = {}) throws {
        try database.write(durable: durable) {
            try also()
            for (_, cache) in caches { try cache.flush() }
        }
    }

    func discard() {
        for (_, cache) in caches { cache.forget() }
    }

    /// Whether another process has written since the last call.
    func wasChangedElsewhere() throws -> Bool {
        let version = try database.first("PRAGMA data_version") { $0.int(0) }
        defer { seenVersion = version }
        return version != seenVersion
    }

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
        guard let plaintext else {
            try database.run("DELETE FROM records WHERE kind = ? AND page = ?", kind.rawValue, page)
            return
        }
        try database.run(
            "INSERT INTO records VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET key_id = ?3, sealed = ?4",
            kind.rawValue, page, keys.current.id,
            Cobblestone.seal(plaintext, key: keys.current.key, context: context(kind, page), random: random))
    }

    private func context(_ kind: RecordKind, _ page: Int) -> Bytes {
        labelled("local-record", [keys.binding.store.bytes, kind.rawValue.encoded, page.encoded])
    }
}

/// One value in one record.
package final class SealedValue<Value: BinaryCodable>: Cached {
    private unowned let store: LocalStore
    private let kind: RecordKind
    private var loaded: Value??
    private var isChanged: Bool = false

    package init(store: LocalStore, kind: RecordKind) { (self.store, self.kind) = (store, kind) }

    package func get() throws -> Value? {
        if let loaded { return loaded }
        var bytes = try store.read(kind, page: 0)
        defer { bytes?.wipe() }
        let value = try bytes.map(Value.init(decoding:))
        loaded = .some(value)
        return value
    }

    package func set(_ value: Value?) { (loaded, isChanged) = (.some(value), true) }

    package func flush() throws {
        guard isChanged, let loaded else { return }
        var bytes = loaded?.encoded
        defer { bytes?.wipe() }
        try store.write(kind, page: 0, bytes)
        isChanged = false
    }

    package func forget() { (loaded, isChanged) = (nil, false) }
}
