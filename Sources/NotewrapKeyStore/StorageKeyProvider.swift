import FoundationEssentials
import NotewrapCrypto
import NotewrapSupport

/// Keeps the random keys that seal data on this device, by ID, for one namespace.
///
/// The rule behind every method: failing to load a key never leads to creating one.
public protocol StorageKeyProvider: Sendable {
    /// A stable name for this kind of provider, such as `file`. A database records it.
    var name: String { get }
    /// 1 to 64 characters of `A-Za-z0-9._-`.
    var namespace: String { get }
    /// What stands between the keys and someone who has copied the disk.
    var protection: KeyProtection { get }

    /// Returns the namespace's only key, and creates key 1 if the namespace has no state at all.
    ///
    /// - Throws: ``KeyStoreError/keyUnavailable(_:)`` if the state is locked, damaged or has several keys.
    func loadOrCreateKey() async throws -> StorageKey
    /// Returns nil for an unknown ID. Never creates a key.
    func key(id: Int) async throws -> StorageKey?
    /// Throws if the state cannot be read: unreadable is not the same as empty.
    func hasKeys() async throws -> Bool
    /// Adds a key beside an existing one, or returns the key that already has this ID.
    func createKey(id: Int) async throws -> StorageKey
    /// Returns whether the key was there. Refuses to remove the last key.
    func removeKey(id: Int) async throws -> Bool
    /// The IDs in ascending order. Never creates a key. The default serves a provider that has one key at most.
    func keyIDs() async throws -> [Int]
}

extension StorageKeyProvider {
    public func keyIDs() async throws -> [Int] { try await hasKeys() ? [loadOrCreateKey().id] : [] }
}

/// A provider whose namespace can be wiped on purpose: at logout, or when a vault's creation is refused.
public protocol ErasableKeyProvider: StorageKeyProvider {
    /// Destroys every key of the namespace, and so everything sealed under them.
    func eraseNamespace() async throws
}

/// A provider that needs its user, who can open it for a time for all of their processes.
///
/// A provider that has asked its user remembers the answer until it is released or ``lock()`` runs.
public protocol LockableKeyProvider: StorageKeyProvider {
    /// Asks the user, then keeps the wrapping key in the kernel keyring for `duration`: 1 second to 365 days.
    func unlock(for duration: Duration) async throws
    /// Makes every process ask again. Keys that were handed out stay valid: their holders check ``isUnlocked``.
    func lock() async throws
    /// Whether keys can be had without asking. It costs a few system calls, so it can be polled.
    var isUnlocked: Bool { get }
}

/// What guards a provider's keys.
@nonexhaustive public enum KeyProtection: String, Sendable {
    /// A chip that does not give up its wrapping key.
    case hardware
    /// The desktop's keyring, which the login password opens.
    case loginKeyring
    /// A passphrase or a passkey that the user presents.
    case userSecret
    /// A key that the app supplies, and keeps as it sees fit.
    case appKey
    /// Only file permissions.
    case none
}

/// Why a provider could not do what was asked. Messages never hold key bytes.
@nonexhaustive public enum KeyStoreError: Error, Sendable, Equatable, CustomStringConvertible {
    /// The store is locked, damaged or unreadable. It was left untouched.
    case keyUnavailable(String)
    /// The request breaks the provider's contract.
    case invalidRequest(String)
    /// A newer version of Notewrap wrote the key file. It was left untouched.
    case newerFormat(String)

    public var description: String {
        switch self {
        case .keyUnavailable(let message), .invalidRequest(let message), .newerFormat(let message): message
        }
    }
}

/// A 32-byte key and its ID. The bytes are wiped on release, and never printed.
public struct StorageKey: Sendable, Equatable {
    /// 1 for a namespace's first key.
    public let id: Int
    package let key: SecretKey<StorageKey>

    /// For providers that keep their keys elsewhere. `bytes` must be 32 random bytes.
    public init(id: Int, bytes: Data) throws {
        guard id > 0, let key = try? SecretKey<StorageKey>(SecretBytes(bytes)) else {
            throw KeyStoreError.invalidRequest("A storage key has an ID above zero, and 32 bytes.")
        }
        self.init(id: id, key: key)
    }

    package init(id: Int, key: SecretKey<StorageKey>) {
        self.id = id
        self.key = key
    }

    /// Lends the bytes, to a provider that stores them or to an app's own cipher.
    public func withUnsafeBytes<Result>(_ body: (UnsafeRawBufferPointer) throws -> Result) rethrows -> Result {
        try key.secret.withUnsafeBytes(body)
    }
}
