import FoundationEssentials
import NotewrapKeyStore
import NotewrapSupport

/// A person's notes on this device, and their way to the relay.
///
/// Reading and writing work offline, and a write is on disk when it returns. ``sync()`` exchanges changes with the
/// relay. Several processes may open one directory; their operations take turns.
///
/// ```swift
/// let vault = try await Vault.open(directory: stateDirectory, keyProvider: provider)
/// let note = try await vault.note(at: "lists/groceries.md")
/// try await vault.write(note.content + Data("- oats\n".utf8), to: note.path, basedOn: note.revision)
/// try await vault.sync()
/// ```
public final class Vault: @unchecked Sendable {
    package let directory: StateDirectory
    package let keyProvider: any StorageKeyProvider
    private let worker: Worker = Worker()
    /// Touched only on `worker`.
    private let replica: Replica

    init(directory: StateDirectory, keyProvider: any StorageKeyProvider, replica: Replica) {
        (self.directory, self.keyProvider, self.replica) = (directory, keyProvider, replica)
    }

    /// Opens the vault that was created or joined in `directory`. It never creates a key.
    public static func open(directory: URL, keyProvider: any StorageKeyProvider) async throws -> Vault {
        try await open(directory: directory) { _, _ in keyProvider }
    }

    /// Opens a vault with the provider that `choose` makes from the name and namespace that the database records.
    public static func open(
        directory url: URL, choose: (_ provider: String, _ namespace: String) throws -> any StorageKeyProvider
    ) async throws -> Vault {
        try await explained {
            let (directory, binding) = try await Worker().run { _ in
                let directory = try StateDirectory(path: url.path, create: false)
                guard let binding = try StoreBinding.read(from: directory.database) else {
                    throw StateDirectory.noVault(url.path)
                }
                return (directory, binding)
            }
            let provider = try choose(binding.provider, binding.namespace)
            let recorded = "\(binding.provider.printable) key store (namespace \(binding.namespace.printable))"
            guard provider.name == binding.provider, provider.namespace == binding.namespace else {
                throw VaultError(
                    .keyUnavailable, "This vault's storage key is in the \(recorded), and not in the one given.")
            }
            // The database already names this key, so a new one would orphan every record.
            guard let key = try await provider.key(id: binding.keyID) else {
                throw VaultError(.keyUnavailable, "Storage key \(binding.keyID) is gone from the \(recorded).")
            }
            return try await Worker().run { _ in
                let environment = Environment()
                let store = try LocalStore(
                    database: directory.database, binding: binding, key: key, random: environment.random)
                return Vault(
                    directory: directory, keyProvider: provider,
                    replica: try Replica(store: store, environment: environment))
            }
        }
    }

    /// Gets other devices' changes, merges them with this device's, and sends those.
    ///
    /// Whatever it throws, no change is lost: the next sync goes on from there.
    @discardableResult
    public func sync() async throws -> SyncReport {
        try await perform { replica in
            try replica.sync()
            return replica.report
        }
    }

    public func status() async throws -> VaultStatus { try await perform { try $0.status() } }

    /// Checks every entry, wrapped key and blob, on the relay and on this device.
    public func verify() async throws -> Verification { try await perform { try $0.verify() } }

    /// Runs one operation of the engine, alone among all the processes that have the directory open.
    package func perform<Value: Sendable>(_ operation: @escaping @Sendable (Replica) throws -> Value) async throws
        -> Value
    {
        try await worker.run { [self] cancellation in
            try directory.locked(cancellation) {
                try replica.perform(cancellation: cancellation) { try operation(replica) }
            }
        }
    }

    /// As `perform`, for an operation that changes notes. Watchers in any process then send the change.
    package func change<Value: Sendable>(_ operation: @escaping @Sendable (Replica) throws -> Value) async throws
        -> Value
    {
        defer { directory.signalChange() }
        return try await perform(operation)
    }
}

extension Replica {
    package func status() throws -> VaultStatus {
        let pending = try index.unsentEdits().count { ($0.new ?? $0.base)?.kind ?? .folder != .folder }
        return VaultStatus(
            relay: state.relay.url, account: state.account.text, fingerprint: Fingerprint(state.chain.head).description,
            revision: state.applied, epoch: state.chain.keyring.epoch, notes: state.noteCount, pending: pending,
            conflicts: state.conflictCount, credentials: state.chain.keyring.members.count(where: \.isCredential),
            isRevoked: state.isRevoked, lastSync: state.lastSync == 0 ? nil : Date(milliseconds: state.lastSync))
    }
}
