import NotewrapKeyStore
import NotewrapSupport
import Synchronization

/// A vault's way to its storage key. Another process may rotate or move that key at any time.
final class KeyAccess: Sendable {
    private let choose: Vault.KeyProviderChoice
    /// Kept, because a provider remembers what its user has answered.
    private let latest: Mutex<any StorageKeyProvider>

    init(_ provider: any StorageKeyProvider, choose: Vault.KeyProviderChoice? = nil) {
        latest = Mutex(provider)
        self.choose = choose ?? { _, _ in provider }
    }

    var provider: any StorageKeyProvider {
        get { latest.withLock { $0 } }
        set { latest.withLock { $0 = newValue } }
    }

    var isLockable: Bool { provider is any LockableKeyProvider }

    var isLocked: Bool { (provider as? any LockableKeyProvider)?.isUnlocked == false }

    /// Nil if the app has none to give for that place.
    func provider(at place: KeyPlace) throws -> (any StorageKeyProvider)? {
        if case let provider = provider, KeyPlace(provider) == place { return provider }
        let chosen = try choose(place.provider, place.namespace)
        return KeyPlace(chosen) == place ? chosen : nil
    }

    /// Switches to the provider that the database names.
    func follow(_ binding: StoreBinding) throws {
        guard let named = try provider(at: binding.place) else {
            throw VaultError(
                .keyUnavailable, "This vault's storage key is in the \(binding.place.words), and not in the one given.")
        }
        provider = named
    }

    func key(for binding: StoreBinding) async throws -> StorageKey {
        // The database already names this key, so a new one would orphan every record.
        guard let key = try await provider.key(id: binding.keyID) else {
            throw VaultError(.keyUnavailable, "Storage key \(binding.keyID) is gone from the \(binding.place.words).")
        }
        return key
    }
}

extension KeyPlace {
    fileprivate var words: String { "\(provider.printable) key store (namespace \(namespace.printable))" }
}
