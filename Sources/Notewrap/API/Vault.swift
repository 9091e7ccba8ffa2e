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
    /// Makes a provider from the name and namespace that the database records.
    public typealias KeyProviderChoice =
        @Sendable (_ provider: String, _ namespace: String) throws -> any StorageKeyProvider

    package let directory: StateDirectory
    let engine: Engine

    init(directory: StateDirectory, keys: KeyAccess, replica: Replica? = nil) {
        (self.directory, engine) = (directory, Engine(directory: directory, keys: keys, replica: replica))
    }

    /// The provider that keeps this vault's storage key.
    public var keyProvider: any StorageKeyProvider { engine.keys.provider }

    /// Hears how long work is going, from any thread, and must return quickly.
    public var progressHandler: (@Sendable (SyncProgress) -> Void)? {
        get { engine.progress.handler }
        set { engine.progress.handler = newValue }
    }

    /// Opens the vault that was created or joined in `directory`. It never creates a key.
    public static func open(directory: URL, keyProvider: any StorageKeyProvider) async throws -> Vault {
        try await open(directory: directory) { _, _ in keyProvider }
    }

    /// Opens a vault with the provider that `choose` makes. It is asked again if the key moves to another store.
    public static func open(directory url: URL, choose: @escaping KeyProviderChoice) async throws -> Vault {
        let vault = try await Worker().run { _ in
            let directory = try StateDirectory(path: url.path, create: false)
            let binding = try directory.binding()
            let keys = KeyAccess(try choose(binding.provider, binding.namespace), choose: choose)
            return Vault(directory: directory, keys: keys)
        }
        try await vault.perform { _ in }
        return vault
    }

    /// Gets other devices' changes, merges them with this device's, and sends those.
    ///
    /// Whatever it throws, no change is lost: the next sync goes on from there. ``VaultError/report`` names the notes
    /// that had arrived by then.
    @discardableResult
    public func sync() async throws -> SyncReport {
        try await perform { try $0.reporting($0.sync) }
    }

    /// How things stand on this device. It needs no network.
    public func status() async throws -> VaultStatus { try await perform { try $0.status() } }

    /// Checks every entry, wrapped key and blob, on the relay and on this device.
    public func verify() async throws -> Verification { try await perform { try $0.verify() } }

    /// Runs one operation of the engine, alone among all the processes that have the directory open.
    package func perform<Value: Sendable>(_ operation: @escaping @Sendable (Replica) throws -> Value) async throws
        -> Value
    {
        try await engine.perform(operation)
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
            isRevoked: state.isRevoked, relayFault: state.relayFault.isEmpty ? nil : .init(rawValue: state.relayFault),
            lastSync: state.lastSync == 0 ? nil : Date(milliseconds: state.lastSync),
            lastFailure: try lastFailure.get().map(SyncFailure.init))
    }
}
