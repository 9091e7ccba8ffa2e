import FoundationEssentials
import NotewrapKeyStore
import NotewrapKeys
import NotewrapUnlock

/// Wraps keys under the PRF output of a passkey, which it makes with the first key.
///
/// The PRF salt is random, so no output for a vault or for another namespace opens these keys. A ceremony waits 60
/// seconds at most. Erasing the namespace leaves the passkey on its authenticator.
public struct PasskeyKeyProvider: ErasableKeyProvider, LockableKeyProvider {
    /// For security keys. No web page can claim it, and its passkeys are never offered when a vault is joined.
    public static let defaultRelyingPartyID: String = "storage.notewrap.invalid"

    public let name: String = "passkey"
    public let namespace: String
    public let protection: KeyProtection = .userSecret
    private let store: UserSecretStore

    /// - Parameters:
    ///   - directory: Where `<namespace>.keys` goes; by default `$XDG_DATA_HOME/notewrap-keys`, which apps share.
    ///   - authenticator: Used only when a key is needed and the store is locked. Pass nil if nobody can be asked.
    ///   - relyingPartyID: The browser needs `localhost`. It must stay the same for a namespace.
    public init(
        directory: URL? = nil, namespace: String = "default", authenticator: (any PasskeyAuthenticator)?,
        relyingPartyID: String = PasskeyKeyProvider.defaultRelyingPartyID
    ) throws {
        try self.init(
            directory: directory, namespace: namespace, keyring: .standard(), authenticator: authenticator,
            relyingPartyID: relyingPartyID)
    }

    package init(
        directory: URL?, namespace: String, keyring: KernelKeyring, authenticator: (any PasskeyAuthenticator)?,
        relyingPartyID: String = PasskeyKeyProvider.defaultRelyingPartyID
    ) throws {
        let secret = PasskeySecret(authenticator: authenticator, relyingPartyID: relyingPartyID, namespace: namespace)
        self.namespace = namespace
        store = try UserSecretStore(
            secret, directory: directory, provider: name, namespace: namespace, keyring: keyring)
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
