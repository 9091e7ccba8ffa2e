import FoundationEssentials
import NotewrapCrypto
import NotewrapKeyStore
import NotewrapSupport

/// Wraps each key under a secret in the desktop's keyring: GNOME Keyring, or another Secret Service.
///
/// A call waits 10 seconds at most for the service, or 120 if the unlock dialog is allowed.
public struct SecretServiceKeyProvider: ErasableKeyProvider {
    public let name: String = "secret-service"
    public let namespace: String
    public let protection: KeyProtection = .loginKeyring
    private let file: KeyFile

    /// - Parameters:
    ///   - directory: Where `<namespace>.keys` goes; by default `$XDG_DATA_HOME/notewrap-keys`, which apps share.
    ///   - allowsUnlockDialog: Whether a locked keyring may ask for its password. Otherwise it is an error.
    public init(directory: URL? = nil, namespace: String = "default", allowsUnlockDialog: Bool = false) throws {
        self.namespace = namespace
        file = try KeyFile(
            directory: KeyFile.directory(directory), provider: name, namespace: namespace,
            wrapping: ItemWrapping(namespace: namespace, allowsUnlockDialog: allowsUnlockDialog))
    }

    /// Stores, reads and deletes a trial item, and throws the reason if that does not work.
    public static func probe(allowsUnlockDialog: Bool = false) async throws {
        let wrapping = ItemWrapping(namespace: "probe", allowsUnlockDialog: allowsUnlockDialog)
        try await wrapping.discard(wrapping.wrap(SecretKey(), binding: [], beside: nil))
    }

    public func loadOrCreateKey() async throws -> StorageKey { try await file.loadOrCreateKey() }
    public func key(id: Int) async throws -> StorageKey? { try await file.key(id: id) }
    public func hasKeys() async throws -> Bool { try await file.hasKeys() }
    public func keyIDs() async throws -> [Int] { try await file.keyIDs() }
    public func createKey(id: Int) async throws -> StorageKey { try await file.createKey(id: id) }
    public func removeKey(id: Int) async throws -> Bool { try await file.removeKey(id: id) }
    public func eraseNamespace() async throws { try await file.erase() }
}
