import NotewrapCrypto
import Synchronization

/// Keeps keys for as long as this object lives. For an app's tests.
public final class InMemoryKeyProvider: ErasableKeyProvider {
    public let name: String = "memory"
    public let namespace: String
    public let protection: KeyProtection = .none
    private let keys: Mutex<[Int: StorageKey]> = Mutex([:])
    private let available: Atomic<Bool> = Atomic(true)

    /// Starts with no keys.
    public init(namespace: String = "default") throws {
        try Contract.check(namespace: namespace)
        self.namespace = namespace
    }

    /// While this is false, every call throws ``KeyStoreError/keyUnavailable(_:)``, as with a locked store.
    public var isAvailable: Bool {
        get { available.load(ordering: .sequentiallyConsistent) }
        set { available.store(newValue, ordering: .sequentiallyConsistent) }
    }

    public func loadOrCreateKey() async throws -> StorageKey {
        try withKeys { keys in
            guard keys.count <= 1 else { throw Contract.severalKeys(namespace) }
            return keys.values.first ?? Self.add(id: 1, to: &keys)
        }
    }

    public func key(id: Int) async throws -> StorageKey? { try withKeys { $0[id] } }
    public func hasKeys() async throws -> Bool { try withKeys { !$0.isEmpty } }
    public func keyIDs() async throws -> [Int] { try withKeys { $0.keys.sorted() } }

    public func createKey(id: Int) async throws -> StorageKey {
        try Contract.check(id: id)
        return try withKeys { keys in
            guard !keys.isEmpty else { throw Contract.noFirstKey(namespace) }
            return keys[id] ?? Self.add(id: id, to: &keys)
        }
    }

    public func removeKey(id: Int) async throws -> Bool {
        try withKeys { keys in
            guard keys[id] == nil || keys.count > 1 else { throw Contract.lastKey }
            return keys.removeValue(forKey: id) != nil
        }
    }

    public func eraseNamespace() async throws { try withKeys { $0 = [:] } }

    private static func add(id: Int, to keys: inout [Int: StorageKey]) -> StorageKey {
        let key = StorageKey(id: id, key: SecretKey())
        keys[id] = key
        return key
    }

    private func withKeys<Value: Sendable>(_ body: (inout [Int: StorageKey]) throws -> Value) throws -> Value {
        guard isAvailable else { throw KeyStoreError.keyUnavailable("The in-memory store is locked. Set isAvailable.") }
        return try keys.withLock { try body(&$0) }
    }
}
