import FoundationEssentials
import NotewrapCrypto
import NotewrapKeyStore

/// Seals each key with this machine's TPM 2.0, so that a copy of the disk is of no use elsewhere.
///
/// It sets no boot policy, and unlike `TPMPINKeyProvider` no PIN: whoever has both the key file and this TPM has the
/// keys. A call waits 30 seconds at most. The TPM libraries log to standard error unless `TSS2_LOG` is `all+none`.
public struct TPMKeyProvider: ErasableKeyProvider {
    public let name: String = "tpm"
    public let namespace: String
    public let protection: KeyProtection = .hardware
    private let file: KeyFile

    /// - Parameters:
    ///   - directory: Where `<namespace>.keys` goes; by default `$XDG_DATA_HOME/notewrap-keys`, which apps share.
    ///   - tcti: A TPM other than `device:/dev/tpmrm0`, of the kind `device`, `tabrmd`, `swtpm` or `mssim`.
    public init(directory: URL? = nil, namespace: String = "default", tcti: String? = nil) throws {
        self.namespace = namespace
        file = try KeyFile(
            directory: directory, provider: name, namespace: namespace,
            wrapping: TPMWrapping(address: TPMAddress(tcti)))
    }

    /// Seals and unseals a trial key, and throws the reason if that does not work. Nothing stays in the TPM.
    public static func probe(tcti: String? = nil) async throws {
        let wrapping = TPMWrapping(address: try TPMAddress(tcti))
        _ = try await wrapping.unwrap(wrapping.wrap(SecretKey(), binding: [], beside: nil), binding: [])
    }

    public func loadOrCreateKey() async throws -> StorageKey { try await file.loadOrCreateKey() }
    public func key(id: Int) async throws -> StorageKey? { try await file.key(id: id) }
    public func hasKeys() async throws -> Bool { try await file.hasKeys() }
    public func keyIDs() async throws -> [Int] { try await file.keyIDs() }
    public func createKey(id: Int) async throws -> StorageKey { try await file.createKey(id: id) }
    public func removeKey(id: Int) async throws -> Bool { try await file.removeKey(id: id) }
    public func eraseNamespace() async throws { try await file.erase() }
}
