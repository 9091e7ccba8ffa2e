import FoundationEssentials
import NotewrapCrypto
import NotewrapKeyStore
import NotewrapKeys
import NotewrapPassphraseStore
import NotewrapSupport
import NotewrapTPM
import NotewrapTPMPINStore
import Synchronization

/// Puts a first key in the best store that works here: the Secret Service, else the TPM, else under a passphrase.
///
/// It never picks an unprotected file, and it chooses only once. After that it uses the store that the vault records,
/// or without a vault the one that the key file names, and fails if that store does.
///
/// ```swift
/// let vault = try await Vault.open(directory: state, keyProvider: .automatic(namespace: "org.example.Notes"))
/// ```
///
/// Each vault gets a namespace of its own, which starts with this one, and its `keyProvider` is the chosen store. So
/// one value can serve several vaults and a `SecretStore`, and a logout destroys only that vault's keys.
public final class AutomaticKeyProvider: ErasableKeyProvider {
    private static let suffixSize: Int = 6

    public let name: String = "automatic"
    public let namespace: String
    private let catalog: KeyStoreCatalog
    /// Kept, because a provider remembers what its user has answered.
    private let stores: Mutex<[String: any ErasableKeyProvider]> = Mutex([:])

    fileprivate init(namespace: String, catalog: KeyStoreCatalog) {
        self.namespace = namespace
        self.catalog = catalog
    }

    /// That of the store in use, and `none` while there is no key.
    public var protection: KeyProtection { (try? storeInUse())?.protection ?? .none }

    /// The store that has this namespace's own keys, for locking it or showing its name. Nil while there are none.
    public func chosenStore() async throws -> (any ErasableKeyProvider)? { try await offload(storeInUse) }

    public func loadOrCreateKey() async throws -> StorageKey {
        if let store = try await chosenStore() { return try await store.loadOrCreateKey() }
        let kind = try await choose()
        // Another caller may have made the first key while the stores were being tried.
        return try await (chosenStore() ?? store(named: kind.rawValue)).loadOrCreateKey()
    }

    public func createKey(id: Int) async throws -> StorageKey {
        try Contract.check(id: id)
        guard let store = try await chosenStore() else { throw Contract.noFirstKey(namespace) }
        return try await store.createKey(id: id)
    }

    public func key(id: Int) async throws -> StorageKey? { try await chosenStore()?.key(id: id) }
    public func hasKeys() async throws -> Bool { try await chosenStore()?.hasKeys() ?? false }
    public func keyIDs() async throws -> [Int] { try await chosenStore()?.keyIDs() ?? [] }
    public func removeKey(id: Int) async throws -> Bool { try await chosenStore()?.removeKey(id: id) ?? false }

    public func eraseNamespace() async throws {
        // A key file that is too damaged to name its store is removed all the same.
        try await ((try? chosenStore()) ?? store(named: KeyStoreKind.file.rawValue)).eraseNamespace()
    }

    private func storeInUse() throws -> (any ErasableKeyProvider)? {
        try KeyFile.providerName(in: catalog.directory, namespace: namespace).map(store(named:))
    }

    private func store(named name: String) throws -> any ErasableKeyProvider {
        try stores.withLock { stores in
            let store = try stores[name] ?? catalog.provider(named: name, namespace: namespace)
            stores[name] = store
            return store
        }
    }

    private func choose() async throws -> KeyStoreKind {
        try Contract.check(namespace: namespace)
        _ = try TPMAddress(catalog.tcti)
        var reasons: [String] = []
        if let kind = try await catalog.firstUnattended(passOver: { reasons.append($1) }) {
            return kind == .tpm && catalog.tpmPIN != nil ? .tpmWithPIN : kind
        }
        guard catalog.passphrase != nil else {
            throw KeyStoreError.keyUnavailable(
                "No key store works by itself here, so no key was made. \(reasons.joined(separator: " ")) "
                    + "Otherwise the app must ask for a passphrase.")
        }
        return .passphrase
    }

    private func catalog(forVaultIn directory: URL) -> KeyStoreCatalog {
        var own = catalog
        own.directory = catalog.directory ?? directory
        return own
    }
}

extension AutomaticKeyProvider: KeyStoreChooser {
    package func newStore(forVaultIn directory: URL) async throws -> any StorageKeyProvider {
        let suffix = "-" + SystemRandom().bytes(Self.suffixSize).hex
        let own = namespace.prefix(Contract.namespaceLimit - suffix.count) + suffix
        return try catalog(forVaultIn: directory).provider(await choose(), namespace: String(own))
    }

    package func store(named name: String, namespace: String, forVaultIn directory: URL) throws
        -> any StorageKeyProvider
    {
        try catalog(forVaultIn: directory).provider(named: name, namespace: namespace)
    }
}

extension StorageKeyProvider where Self == AutomaticKeyProvider {
    /// The best store that works here for a new key, and the recorded store for one that exists.
    ///
    /// - Parameters:
    ///   - namespace: The app's name, such as `org.example.Notes`: 1 to 64 characters of `A-Za-z0-9._-`.
    ///   - directory: Where key files go. By default that is the vault's directory, as with the command, and without
    ///     a vault `$XDG_DATA_HOME/notewrap-keys`.
    ///   - allowsUnlockDialog: Whether a locked keyring may ask for its password. Otherwise it counts as not working.
    ///   - tcti: A TPM other than `device:/dev/tpmrm0`.
    ///   - passphrase: Asks the user, if neither the Secret Service nor a TPM works. Without it, that is an error.
    ///   - tpmPIN: With it, a new key that goes in the TPM needs a PIN.
    ///   - authenticator: Opens a key that was moved to the `passkey` store.
    public static func automatic(
        namespace: String, directory: URL? = nil, allowsUnlockDialog: Bool = false, tcti: String? = nil,
        passphrase: PassphraseKeyProvider.Prompt? = nil, tpmPIN: TPMPINKeyProvider.Prompt? = nil,
        authenticator: (any PasskeyAuthenticator)? = nil
    ) -> AutomaticKeyProvider {
        var catalog = KeyStoreCatalog(directory: directory, tcti: tcti)
        catalog.allowsUnlockDialog = allowsUnlockDialog
        catalog.passphrase = passphrase
        catalog.tpmPIN = tpmPIN
        catalog.authenticator = authenticator
        return AutomaticKeyProvider(namespace: namespace, catalog: catalog)
    }
}
