import FoundationEssentials
import NotewrapCrypto
import NotewrapSupport

/// Keeps keys in an owner-only file, **unprotected**: whoever can read the file has the keys.
public struct FileKeyProvider: ErasableKeyProvider {
    public let name: String = "file"
    public let namespace: String
    public let protection: KeyProtection = .none
    private let file: KeyFile

    /// Keys go in `directory/<namespace>.keys`. Nothing is written until a key is created.
    public init(directory: URL, namespace: String = "default") throws {
        self.namespace = namespace
        file = try KeyFile(directory: directory.path, provider: name, namespace: namespace, wrapping: NoSecret())
    }

    public func loadOrCreateKey() async throws -> StorageKey { try file.loadOrCreateKey() }
    public func key(id: Int) async throws -> StorageKey? { try file.key(id: id) }
    public func hasKeys() async throws -> Bool { try file.hasKeys() }
    public func createKey(id: Int) async throws -> StorageKey { try file.createKey(id: id) }
    public func removeKey(id: Int) async throws -> Bool { try file.removeKey(id: id) }
    public func eraseNamespace() async throws { try file.erase() }
}

/// Seals under a key that everyone knows. That hides nothing, but catches a damaged or misplaced entry.
private struct NoSecret: KeyWrapping {
    private func known() throws -> SecretKey<Void> { try SecretKey(SecretBytes(Bytes(repeating: 0, count: 32))) }

    func wrap(_ key: SecretKey<StorageKey>, binding: Bytes) throws -> Bytes {
        try key.secret.withBytes { try Cobblestone.seal($0, key: known(), context: binding) }
    }

    func unwrap(_ wrapped: Bytes, binding: Bytes) throws -> SecretKey<StorageKey> {
        var bytes = try Cobblestone.open(wrapped, key: known(), context: binding)
        return try SecretKey(SecretBytes(wiping: &bytes))
    }
}
