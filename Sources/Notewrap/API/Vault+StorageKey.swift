import FoundationEssentials
import NotewrapKeyStore

extension Vault {
    /// Reseals this device's database under a new storage key, then removes the old one. It needs no relay, but waits for a sync that is under way.
    ///
    /// The vault stays usable, meanwhile and after a crash. If an earlier call was interrupted, this finishes that.
    ///
    /// - Returns: The ID of the key now in use.
    @discardableResult
    public func rotateStorageKey() async throws -> Int {
        try await StorageKeyChange(vault: self).rotate()
    }

    /// Reseals this device's database under a new key from `target`, then erases the old provider's namespace.
    ///
    /// After a crash the database names one provider or the other: open it with ``open(directory:choose:)``, which
    /// also lets the old namespace be erased, and call this again.
    ///
    /// - Parameter target: Its namespace must be empty, and becomes the vault's own.
    /// - Returns: The ID of the key now in use.
    @discardableResult
    public func moveStorageKey(to target: any StorageKeyProvider) async throws -> Int {
        let store = try await explained { try await target.resolved(forVaultIn: URL(filePath: directory.path)) }
        return try await StorageKeyChange(vault: self).move(to: store)
    }

    /// Whether a rotation or a move was interrupted. ``rotateStorageKey()`` finishes either.
    public var hasUnfinishedKeyChange: Bool {
        get async throws { try await read { !$0.records.keys.secrets.isSettled } }
    }
}
