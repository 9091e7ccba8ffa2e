import FoundationEssentials
import NotewrapKeyStore
import NotewrapSupport

/// Wraps each key under a secret in the desktop's keyring: GNOME Keyring, or another Secret Service.
///
/// A call waits 10 seconds at most for the service, or 120 if the unlock dialog is allowed.
public struct SecretServiceKeyProvider: ErasableKeyProvider {
    package static let confirmationProblem: String =
        "The keyring is open, but wants each program's access confirmed, which a background sync cannot wait for. In "
        + "KeePassXC, turn off \"Confirm when passwords are retrieved by clients\" under Settings, Secret Service "
        + "Integration, or use another key store."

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
            directory: directory, provider: name, namespace: namespace,
            wrapping: ItemWrapping(namespace: namespace, allowsUnlockDialog: allowsUnlockDialog))
    }

    /// Stores, reads and deletes a trial item, and throws the reason if that does not work. Unless the dialog is
    /// allowed, it also throws if the next process could not read the item without the user's consent.
    public static func probe(allowsUnlockDialog: Bool = false) async throws {
        guard try await confirmsEachProcess(allowsUnlockDialog: allowsUnlockDialog), !allowsUnlockDialog else { return }
        throw KeyStoreError.keyUnavailable(confirmationProblem)
    }

    /// Runs the trial of `probe`, and says whether each new process needs the user's consent.
    package static func confirmsEachProcess(allowsUnlockDialog: Bool) async throws -> Bool {
        try await ItemWrapping(namespace: "probe", allowsUnlockDialog: allowsUnlockDialog).runTrial()
    }

    public func loadOrCreateKey() async throws -> StorageKey { try await file.loadOrCreateKey() }
    public func key(id: Int) async throws -> StorageKey? { try await file.key(id: id) }
    public func hasKeys() async throws -> Bool { try await file.hasKeys() }
    public func keyIDs() async throws -> [Int] { try await file.keyIDs() }
    public func createKey(id: Int) async throws -> StorageKey { try await file.createKey(id: id) }
    public func removeKey(id: Int) async throws -> Bool { try await file.removeKey(id: id) }
    public func eraseNamespace() async throws { try await file.erase() }
}
