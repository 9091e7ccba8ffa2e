import FoundationEssentials
import NotewrapCrypto
import NotewrapSupport

/// Wraps keys under a 32-byte key that the app supplies, such as one from its own sign-in or keychain.
///
/// The app's key is never stored. Rotation works as with any store, and leaves the app's key as it is.
public struct AppKeyProvider: ErasableKeyProvider {
    /// Returns the app's key, or nil if it is not at hand. What it throws reaches the provider's caller.
    public typealias Source = @Sendable () async throws -> Data?

    public let name: String = "app-key"
    public let namespace: String
    public let protection: KeyProtection = .appKey
    private let file: KeyFile

    /// - Parameters:
    ///   - directory: Where `<namespace>.keys` goes; by default `$XDG_DATA_HOME/notewrap-keys`, which apps share.
    ///   - key: 32 random bytes. It is not stretched, so it must not be a password.
    public init(directory: URL? = nil, namespace: String, key: Data) throws {
        let derived = try AppKeyWrapping.wrappingKey(from: key)
        try self.init(directory: directory, namespace: namespace, wrapping: AppKeyWrapping { derived })
    }

    /// - Parameter key: Called whenever a key is needed.
    public init(directory: URL? = nil, namespace: String, key: @escaping Source) throws {
        let wrapping = AppKeyWrapping {
            guard let given = try await key() else {
                throw KeyStoreError.keyUnavailable("The app's key is not at hand. Sign in to the app, or unlock it.")
            }
            return try AppKeyWrapping.wrappingKey(from: given)
        }
        try self.init(directory: directory, namespace: namespace, wrapping: wrapping)
    }

    private init(directory: URL?, namespace: String, wrapping: AppKeyWrapping) throws {
        self.namespace = namespace
        file = try KeyFile(directory: directory, provider: name, namespace: namespace, wrapping: wrapping)
    }

    public func loadOrCreateKey() async throws -> StorageKey { try await file.loadOrCreateKey() }
    public func key(id: Int) async throws -> StorageKey? { try await file.key(id: id) }
    public func hasKeys() async throws -> Bool { try await file.hasKeys() }
    public func keyIDs() async throws -> [Int] { try await file.keyIDs() }
    public func createKey(id: Int) async throws -> StorageKey { try await file.createKey(id: id) }
    public func removeKey(id: Int) async throws -> Bool { try await file.removeKey(id: id) }
    public func eraseNamespace() async throws { try await file.erase() }
}

private struct AppKeyWrapping: KeyWrapping {
    let current: @Sendable () async throws -> SecretKey<Wrapping>

    static func wrappingKey(from given: Data) throws -> SecretKey<Wrapping> {
        guard let key = SecretKey<AppKeyProvider>(fromApp: given) else {
            throw KeyStoreError.invalidRequest("An app's key is 32 random bytes. Pass the bytes, and not their text.")
        }
        return try key.derive("storage-app-key")
    }

    func wrap(_ key: SecretKey<StorageKey>, binding: Bytes, beside sibling: Sibling?) async throws -> Bytes {
        let wrappingKey = try await current()
        // The app may give another key this time.
        if let sibling { _ = try unwrap(sibling.wrapped, binding: sibling.binding, with: wrappingKey) }
        return try wrappingKey.wrap(key, binding: binding)
    }

    func unwrap(_ wrapped: Bytes, binding: Bytes) async throws -> SecretKey<StorageKey> {
        try await unwrap(wrapped, binding: binding, with: current())
    }

    private func unwrap(_ wrapped: Bytes, binding: Bytes, with wrappingKey: SecretKey<Wrapping>) throws
        -> SecretKey<StorageKey>
    {
        do {
            return try wrappingKey.unwrap(wrapped, binding: binding)
        } catch CryptoError.wrongKey {
            throw KeyStoreError.keyUnavailable(
                "The app's key is not the one that wrapped these keys. Nothing was changed; give the earlier one.")
        }
    }
}
