import FoundationEssentials
import NotewrapAutomaticStore
import NotewrapCrypto
import NotewrapKeyStore
import NotewrapPasskeyStore
import NotewrapPassphraseStore
import NotewrapSecretService
import NotewrapSecurityKey
import NotewrapSupport
import NotewrapTPM
import NotewrapTPMPINStore
import NotewrapUnlock

/// How to make a provider, in a form that a test can hand to another process.
package struct ProviderRecipe: Codable, Sendable {
    package enum Kind: String, CaseIterable, Codable, Sendable {
        case memory, file, secretService, tpm, tpmWithPIN, passphrase, passkey, appKey, automatic
    }

    package var kind: Kind
    package var directory: String
    package var namespace: String = "default"
    /// The TCTI, or the security key's socket. Never left to a default, which would be the machine's own.
    package var device: String = ""
    /// The passphrase, the PIN, or what the app's key is a hash of. With nil, nobody can be asked.
    package var secret: String?
    package var kernelKeyring: Int32 = 0
    package var allowsUnlockDialog: Bool = false
    /// For the automatic choice.
    package var tpmPIN: String?

    package init(kind: Kind, directory: String) { (self.kind, self.directory) = (kind, directory) }

    package func make() throws -> any ErasableKeyProvider {
        let (url, keyring) = (URL(filePath: directory), KernelKeyring(serial: kernelKeyring))
        switch kind {
        case .memory: return try InMemoryKeyProvider(namespace: namespace)
        case .file: return try FileKeyProvider(directory: url, namespace: namespace)
        case .secretService:
            return try SecretServiceKeyProvider(
                directory: directory.isEmpty ? nil : url, namespace: namespace, allowsUnlockDialog: allowsUnlockDialog)
        case .tpm: return try TPMKeyProvider(directory: url, namespace: namespace, tcti: device)
        case .tpmWithPIN:
            return try TPMPINKeyProvider(directory: url, namespace: namespace, tcti: device, keyring: keyring) { _ in
                secret
            }
        case .appKey:
            return try AppKeyProvider(directory: url, namespace: namespace) {
                secret.map { Data(Digest(of: Bytes($0.utf8)).bytes) }
            }
        case .automatic:
            var passphrase: PassphraseKeyProvider.Prompt?
            if let secret { passphrase = { _ in secret } }
            var pin: TPMPINKeyProvider.Prompt?
            if let tpmPIN { pin = { _ in tpmPIN } }
            return .automatic(
                namespace: namespace, directory: directory.isEmpty ? nil : url, tcti: device, passphrase: passphrase,
                tpmPIN: pin)
        case .passphrase:
            return try PassphraseKeyProvider(directory: url, namespace: namespace, keyring: keyring) { _ in secret }
        case .passkey:
            let key = secret.map { pin in SecurityKeyAuthenticator(devicePath: device, pin: { _ in pin }) }
            return try PasskeyKeyProvider(directory: url, namespace: namespace, keyring: keyring, authenticator: key)
        }
    }
}

extension StorageKeyProvider {
    /// What sixteen tasks get when they all ask for the first key at once.
    package func raceToCreate() async throws -> [StorageKey] {
        try await withThrowingTaskGroup(of: StorageKey.self) { group in
            for _ in 0..<16 { group.addTask { try await loadOrCreateKey() } }
            return try await group.reduce(into: []) { $0.append($1) }
        }
    }
}
