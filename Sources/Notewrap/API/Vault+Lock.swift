import FoundationEssentials
import NotewrapKeyStore
import NotewrapSupport

extension Vault {
    /// Locks the key store for every process, and drops this vault's keys from memory. The next operation asks the
    /// user again; a watch waits for ``unlock(for:)``.
    ///
    /// - Throws: ``VaultError/Code/invalidInput`` unless the provider is a `LockableKeyProvider`.
    public func lock() async throws {
        try await explained { try await Self.lockable(keyProvider).lock() }
        await dropKeys()
    }

    /// Asks the user, and keeps the key store open to all of their processes for `duration`.
    public func unlock(for duration: Duration) async throws {
        try await explained { try await Self.lockable(keyProvider).unlock(for: duration) }
    }

    /// The provider that `directory` names. It needs no key, and does not wait for other processes.
    package static func keyProvider(of directory: URL, choose: KeyProviderChoice) async throws -> any StorageKeyProvider
    {
        let binding = try await Worker().run { _ in try StateDirectory(path: directory.path, create: false).binding() }
        return try choose(binding.provider, binding.namespace)
    }

    package static func lockable(_ provider: any StorageKeyProvider) throws -> any LockableKeyProvider {
        guard let lockable = provider as? any LockableKeyProvider else {
            throw VaultError(
                .invalidInput,
                "Notewrap cannot lock or unlock the \(provider.name.printable) key store. "
                    + "For that, move the key to a passphrase, tpm-pin or passkey store.")
        }
        return lockable
    }

    /// Waits for the operations that are under way, then forgets every key until one is needed again.
    package func dropKeys() async { await engine.dropKeys() }
}
