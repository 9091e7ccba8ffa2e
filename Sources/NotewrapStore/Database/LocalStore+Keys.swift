import NotewrapKeyStore
import NotewrapSQLite

/// The steps of changing the storage key. Each is one transaction, and the database opens between any two.
extension LocalStore {
    private static let recordsInBatch: Int = 32

    /// The keys in use, and the binding that they came from.
    package struct Keys {
        let binding: StoreBinding
        let storage: StorageKey
        package let current: StoreSecrets.RecordKey
        package let secrets: StoreSecrets

        init(binding: StoreBinding, storage: StorageKey) throws {
            (self.binding, self.storage) = (binding, storage)
            (current, secrets) = try (StoreSecrets.RecordKey(storage), binding.secrets(opening: storage))
        }
    }

    /// Takes in what another process did to the binding. False if that needs another storage key.
    package func follow(_ binding: StoreBinding) throws -> Bool {
        guard binding.namesSameKey(as: keys.binding) else { return false }
        if binding != keys.binding { keys = try Keys(binding: binding, storage: keys.storage) }
        return true
    }

    /// Notes a namespace that is about to get a key, so that an interrupted move leaves none behind for good.
    package func expectMove(to place: KeyPlace) throws {
        try rebind(to: keys.storage, in: keys.binding.place) { $0.spare = place }
    }

    /// From here on, records are written under `key`.
    package func adopt(_ key: StorageKey, in place: KeyPlace) throws {
        let (previous, left) = (keys.current, keys.binding.place)
        try rebind(to: key, in: place) { ($0.previous, $0.spare) = (previous, left == place ? nil : left) }
    }

    /// Returns how many records it resealed, which is zero once none has an older key.
    package func resealBatch() throws -> Int {
        try database.write(durable: false) {
            let batch = try database.all(
                "SELECT kind, page FROM records WHERE key_id != ? LIMIT ?", keys.current.id, Self.recordsInBatch
            ) { (RecordKind(rawValue: $0.int(0)), $0.int(1)) }
            for (kind, page) in batch {
                guard let kind, var plaintext = try read(kind, page: page) else {
                    throw VaultError.stateDamaged("one of its records is of no known kind")
                }
                defer { plaintext.wipe() }
                try write(kind, page: page, plaintext)
            }
            return batch.count
        }
    }

    /// Ends a change of key. The write-ahead log still has what the old key sealed, until the caller empties it.
    package func settle() throws {
        try rebind(to: keys.storage, in: keys.binding.place) { ($0.previous, $0.spare) = (nil, nil) }
        try database.execute("PRAGMA incremental_vacuum")
    }

    private func rebind(to key: StorageKey, in place: KeyPlace, _ change: (inout StoreSecrets) -> Void) throws {
        var secrets = keys.secrets
        change(&secrets)
        let binding = try StoreBinding(
            store: keys.binding.store, place: place, key: key, secrets: secrets, random: random)
        let next = try Keys(binding: binding, storage: key)
        try database.write {
            try database.run("DELETE FROM binding")
            try binding.write(to: database)
        }
        keys = next
    }
}
