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
        file = try KeyFile(directory: directory, provider: name, namespace: namespace, wrapping: NoSecret())
    }

    public func loadOrCreateKey() async throws -> StorageKey { try await file.loadOrCreateKey() }
    public func key(id: Int) async throws -> StorageKey? { try await file.key(id: id) }
    public func hasKeys() async throws -> Bool { try await file.hasKeys() }
    public func keyIDs() async throws -> [Int] { try await file.keyIDs() }
    public func createKey(id: Int) async throws -> StorageKey { try await file.createKey(id: id) }
    public func removeKey(id: Int) async throws -> Bool { try await file.removeKey(id: id) }
    public func eraseNamespace() async throws { try await file.erase() }
}

/// Seals under a key that everyone knows. That hides nothing, but catches a damaged or misplaced entry.
struct NoSecret: KeyWrapping {
    private func known() throws -> SecretKey<Wrapping> { try SecretKey(SecretBytes(Bytes(repeating: 0, count: 32))) }

    func wrap(_ key: SecretKey<StorageKey>, binding: Bytes, beside sibling: Sibling?) throws -> Bytes {
        try known().wrap(key, binding: binding)
    }

    func unwrap(_ wrapped: Bytes, binding: Bytes) throws -> SecretKey<StorageKey> {
        try known().unwrap(wrapped, binding: binding)
    }
}
