import FoundationEssentials
import NotewrapKeyStore
import NotewrapSupport
import Synchronization

/// A vault's way to its storage key. Another process may rotate or move that key at any time.
final class KeyAccess: Sendable {
    private struct State {
        /// Kept, because a provider remembers what its user has answered.
        var provider: any StorageKeyProvider
        /// The key that it was named for. A database never uses an ID twice.
        var keyID: Int = 0
        /// The one that this process is moving the key to.
        var next: (any StorageKeyProvider)?
    }

    private let choose: Vault.KeyProviderChoice
    private let state: Mutex<State>

    /// For a new vault. `given` is what the app passed, which may only have chosen `provider`.
    init(_ provider: any StorageKeyProvider, given: any StorageKeyProvider, forVaultIn directory: URL) {
        state = Mutex(State(provider: provider))
        choose = { try given.resolved(as: $0, namespace: $1, forVaultIn: directory) }
    }

    init(to place: KeyPlace, forVaultIn directory: URL, choose given: @escaping Vault.KeyProviderChoice) throws {
        let choose: Vault.KeyProviderChoice = {
            try given($0, $1).resolved(as: $0, namespace: $1, forVaultIn: directory)
        }
        state = Mutex(State(provider: try choose(place.provider, place.namespace)))
        self.choose = choose
    }

    var provider: any StorageKeyProvider { state.withLock { $0.provider } }

    /// Call before the database names it.
    func expect(_ provider: any StorageKeyProvider) { state.withLock { $0.next = provider } }

    var isLockable: Bool { provider is any LockableKeyProvider }

    var isLocked: Bool { (provider as? any LockableKeyProvider)?.isUnlocked == false }

    /// Nil if the app has none to give for that place.
    func provider(at place: KeyPlace) throws -> (any StorageKeyProvider)? {
        let known = state.withLock { [$0.provider, $0.next].compactMap { $0 } }
        if let provider = known.first(where: { KeyPlace($0) == place }) { return provider }
        let chosen = try choose(place.provider, place.namespace)
        return KeyPlace(chosen) == place ? chosen : nil
    }

    /// Switches to the provider that the database names. A reader may still see an earlier one.
    func follow(_ binding: StoreBinding) throws {
        guard binding.keyID >= state.withLock({ $0.keyID }) else { return }
        guard let named = try provider(at: binding.place) else {
            throw VaultError(
                .keyUnavailable, "This vault's storage key is in the \(binding.place.words), and not in the one given.")
        }
        state.withLock { state in
            guard binding.keyID >= state.keyID else { return }
            state.provider = named
            state.keyID = binding.keyID
        }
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
