import FoundationEssentials
import NotewrapKeyStore
import NotewrapKeys

/// A passkey manager's cache, kept as a named secret. It is as safe as the store's key provider.
///
/// ```swift
/// let cache = SealedPRFCache(store: try SecretStore(directory: directory, provider: TPMKeyProvider()))
/// ```
public struct SealedPRFCache: PRFCache {
    private let store: SecretStore
    private let name: String

    /// Give each manager a `name` of its own.
    public init(store: SecretStore, name: String = "prf-cache") {
        self.store = store
        self.name = name
    }

    public func load() async throws -> Data? { try await store.read(name) }
    public func save(_ value: Data) async throws { try await store.store(value, as: name) }
    public func clear() async throws { try await store.delete(name) }
}
