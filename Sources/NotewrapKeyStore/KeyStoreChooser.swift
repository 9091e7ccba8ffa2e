import FoundationEssentials

/// A provider that stands for whichever store suits. A vault holds the store that it gives, and records that one.
package protocol KeyStoreChooser: StorageKeyProvider {
    /// An empty namespace in a store that works here.
    func newStore(forVaultIn directory: URL) async throws -> any StorageKeyProvider
    /// The store that a vault records, whether or not it works now.
    func store(named name: String, namespace: String, forVaultIn directory: URL) throws -> any StorageKeyProvider
}

extension StorageKeyProvider {
    /// The provider that takes a vault's new key.
    package func resolved(forVaultIn directory: URL) async throws -> any StorageKeyProvider {
        try await (self as? any KeyStoreChooser)?.newStore(forVaultIn: directory) ?? self
    }

    /// The provider to ask for a key that a vault has recorded in this place.
    package func resolved(as name: String, namespace: String, forVaultIn directory: URL) throws
        -> any StorageKeyProvider
    {
        try (self as? any KeyStoreChooser)?.store(named: name, namespace: namespace, forVaultIn: directory) ?? self
    }
}
