import FoundationEssentials
import NotewrapKeyStore
import NotewrapTPM
import NotewrapUnlock

/// Wraps keys under a secret that this machine's TPM 2.0 gives up only for a PIN.
///
/// A copy of the disk allows no guess at all, and the chip locks out after a few wrong ones. The PIN never crosses the
/// TPM's bus. A call waits 30 seconds at most for the chip.
public struct TPMPINKeyProvider: ErasableKeyProvider, LockableKeyProvider {
    /// Why a PIN is wanted.
    @nonexhaustive public enum Request: Sendable, Equatable {
        /// To set it. Have the user type it twice.
        ///
        /// It has six characters or more. If `mustBeStrong`, a thief could reset this chip's count of wrong tries, so
        /// the PIN must be as strong as a passphrase.
        case new(mustBeStrong: Bool)
        /// To open keys. The chip locks out after `triesLeft` wrong ones.
        case existing(triesLeft: Int)
    }

    /// Returns the PIN, or nil if nobody can be asked. What it throws reaches the provider's caller.
    public typealias Prompt = @Sendable (Request) async throws -> String?

    public let name: String = "tpm-pin"
    public let namespace: String
    public let protection: KeyProtection = .hardware
    private let store: UserSecretStore

    /// - Parameters:
    ///   - directory: Where `<namespace>.keys` goes; by default `$XDG_DATA_HOME/notewrap-keys`, which apps share.
    ///   - tcti: A TPM other than `device:/dev/tpmrm0`, of the kind `device`, `tabrmd`, `swtpm` or `mssim`.
    ///   - pin: Called only when a key is needed, the store is locked, and the chip would take a PIN.
    public init(directory: URL? = nil, namespace: String = "default", tcti: String? = nil, pin: @escaping Prompt) throws
    {
        try self.init(directory: directory, namespace: namespace, tcti: tcti, keyring: .standard(), pin: pin)
    }

    package init(directory: URL?, namespace: String, tcti: String?, keyring: KernelKeyring, pin: @escaping Prompt)
        throws
    {
        self.namespace = namespace
        store = try UserSecretStore(
            PINSecret(tpm: TPMCaller(TPMAddress(tcti)), prompt: pin), directory: directory, provider: name,
            namespace: namespace, keyring: keyring)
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
