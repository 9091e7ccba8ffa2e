import FoundationEssentials
import NotewrapKeyStore
import NotewrapKeys
import NotewrapPasskeyStore
import NotewrapPassphraseStore
import NotewrapSecretService
import NotewrapSupport
import NotewrapTPM
import NotewrapTPMPINStore

/// Tries the stores, and makes a provider for any of them. The command and ``AutomaticKeyProvider`` both use it.
package struct KeyStoreCatalog: Sendable {
    package var directory: URL?
    package var tcti: String?
    package var allowsUnlockDialog: Bool = false
    package var passphrase: PassphraseKeyProvider.Prompt?
    package var tpmPIN: TPMPINKeyProvider.Prompt?
    package var authenticator: (any PasskeyAuthenticator)?

    package init(directory: URL?, tcti: String?) {
        self.directory = directory
        self.tcti = tcti
    }

    /// The first store that works with nobody present. `passOver` hears why each one before it does not.
    package func firstUnattended(passOver: (KeyStoreKind, _ reason: String) -> Void) async throws -> KeyStoreKind? {
        for kind in [KeyStoreKind.secretService, .tpm] {
            do {
                guard try await wantsConfirmation(kind) else { return kind }
                passOver(kind, SecretServiceKeyProvider.confirmationProblem)
            } catch KeyStoreError.keyUnavailable(let reason) {
                passOver(kind, reason)
            }
        }
        return nil
    }

    /// Tries the store, and says whether the user must confirm each process that uses it.
    ///
    /// - Throws: ``KeyStoreError/keyUnavailable(_:)`` if it does not work.
    package func wantsConfirmation(_ kind: KeyStoreKind) async throws -> Bool {
        switch kind {
        case .secretService:
            return try await SecretServiceKeyProvider.confirmsEachProcess(allowsUnlockDialog: allowsUnlockDialog)
        case .tpm, .tpmWithPIN:
            try await TPMKeyProvider.probe(tcti: tcti)
            return false
        case .passphrase, .passkey, .file: return false
        }
    }

    /// The provider that a database or a key file names. Nothing else is tried: it could only make another key.
    package func provider(named name: String, namespace: String) throws -> any ErasableKeyProvider {
        guard let kind = KeyStoreKind(rawValue: name) else {
            throw KeyStoreError.keyUnavailable(
                "The key is in the '\(name.printable)' key store, which only the app that chose it can open.")
        }
        return try provider(kind, namespace: namespace)
    }

    package func provider(_ kind: KeyStoreKind, namespace: String) throws -> any ErasableKeyProvider {
        switch kind {
        case .secretService:
            try SecretServiceKeyProvider(
                directory: directory, namespace: namespace, allowsUnlockDialog: allowsUnlockDialog)
        case .tpm: try TPMKeyProvider(directory: directory, namespace: namespace, tcti: tcti)
        case .tpmWithPIN:
            try TPMPINKeyProvider(directory: directory, namespace: namespace, tcti: tcti) { try await tpmPIN?($0) }
        case .passphrase:
            try PassphraseKeyProvider(directory: directory, namespace: namespace) { try await passphrase?($0) }
        case .passkey: try PasskeyKeyProvider(directory: directory, namespace: namespace, authenticator: authenticator)
        case .file:
            try FileKeyProvider(directory: URL(filePath: KeyFile.directory(directory)), namespace: namespace)
        }
    }
}
