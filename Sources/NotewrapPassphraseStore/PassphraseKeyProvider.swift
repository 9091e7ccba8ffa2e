import FoundationEssentials
import NotewrapKeyStore
import NotewrapUnlock

/// Wraps keys under a passphrase, through Argon2id. Someone with the key file can guess at it offline.
public struct PassphraseKeyProvider: ErasableKeyProvider, LockableKeyProvider {
    /// Why a passphrase is wanted.
    @nonexhaustive public enum Request: Sendable {
        /// To set it. Have the user type it twice.
        case new
        /// To open keys.
        case existing
    }

    /// Returns the passphrase, or nil if nobody can be asked. What it throws reaches the provider's caller.
    public typealias Prompt = @Sendable (Request) async throws -> String?

    public let name: String = "passphrase"
    public let namespace: String
    public let protection: KeyProtection = .userSecret
    private let store: UserSecretStore

    /// - Parameters:
    ///   - directory: Where `<namespace>.keys` goes; by default `$XDG_DATA_HOME/notewrap-keys`, which apps share.
    ///   - passphrase: Called only when a key is needed and the store is locked. A weak new one is refused.
    public init(directory: URL? = nil, namespace: String = "default", passphrase: @escaping Prompt) throws {
        try self.init(directory: directory, namespace: namespace, keyring: .standard(), passphrase: passphrase)
    }

    package init(directory: URL?, namespace: String, keyring: KernelKeyring, passphrase: @escaping Prompt) throws {
        self.namespace = namespace
        store = try UserSecretStore(
            PassphraseSecret(prompt: passphrase), directory: directory, provider: name, namespace: namespace,
            keyring: keyring)
    }

    public func loadOrCreateKey() async throws -> StorageKey { try await store.file.loadOrCreateKey() }
    public func key(id: Int) async throws -> StorageKey? { try await store.file.key(id: id) }
    public func hasKeys() async throws -> Bool { try await store.file.hasKeys() }
    public func keyIDs() async throws -> [Int] { try await store.file.keyIDs() }
    public func createKey(id: Int) async throws -> StorageKey { try await store.file.createKey(id: id) }
    public func removeKey(id: Int) async throws -> Bool { try await store.file.removeKey(id: id) }
    public func eraseNamespace() async throws { try await store.erase() }
    public func unlock(for duration: Duration) async throws { try await store.unlock(for: duration) }
    public func lock() async throws { try await store.lock() }
    public var isUnlocked: Bool { store.isUnlocked }
}
