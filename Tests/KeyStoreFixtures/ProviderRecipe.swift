import FoundationEssentials
import NotewrapKeyStore
import NotewrapPasskeyStore
import NotewrapPassphraseStore
import NotewrapSecretService
import NotewrapSecurityKey
import NotewrapTPM
import NotewrapUnlock

/// How to make a provider, in a form that a test can hand to another process.
package struct ProviderRecipe: Codable, Sendable {
    package enum Kind: String, Codable, Sendable {
        case memory, file, secretService, tpm, passphrase, passkey
    }

    package var kind: Kind
    package var directory: String
    package var namespace: String = "default"
    /// The TCTI, or the security key's socket. Never left to a default, which would be the machine's own.
    package var device: String = ""
    /// The passphrase or the PIN. With nil, nobody can be asked.
    package var secret: String?
    package var kernelKeyring: Int32 = 0
    package var allowsUnlockDialog: Bool = false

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
