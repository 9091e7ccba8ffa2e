import FoundationEssentials
import NotewrapKeyStore
import NotewrapSupport

/// A person's notes on this device, and their way to the relay.
///
/// Reading and writing work offline, and a write is on disk when it returns. ``sync()`` exchanges changes with the
/// relay. Reading and writing never wait for it, in this process or in any other that has the directory open.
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

    init(directory: StateDirectory, keys: KeyAccess, jobs: Jobs? = nil, key: ConnectionPool.Key? = nil) {
        self.directory = directory
        engine = Engine(directory: directory, keys: keys, jobs: jobs, key: key)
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
            let keys = try KeyAccess(to: binding.place, forVaultIn: url, choose: choose)
            return Vault(directory: directory, keys: keys)
        }
        try await vault.read { _ in }
        return vault
    }

    /// Gets other devices' changes, merges them with this device's, and sends those.
    ///
    /// Whatever it throws, no change is lost: the next sync goes on from there. ``VaultError/report`` names the notes
    /// that had arrived by then. A report also has what other calls, such as ``verify()``, have brought in since the last.
    @discardableResult
    public func sync() async throws -> SyncReport { try await sync(place: nil) }

    /// How things stand on this device. It needs no network.
    public func status() async throws -> VaultStatus { try await read { try $0.status() } }

    /// Checks every entry, wrapped key and blob, on the relay and on this device.
    public func verify() async throws -> Verification { try await online { try $0.verify.run() } }

    func sync(place: FeedPlace?) async throws -> SyncReport {
        try await online { jobs in try jobs.reporter.reporting(to: place) { try jobs.sync.run() } }
    }

    /// Spares a process that is about to end the time that freeing its tables would take.
    package func prepareForExit() async { engine.pool.abandonTables() }
}

/// The ways into the engine.
extension Vault {
    /// Looks at the last commit.
    package func read<Value: Sendable>(_ operation: @escaping @Sendable (Store) throws -> Value) async throws -> Value {
        try await fetching { try await engine.perform(as: .read) { jobs, _ in try operation(jobs.store) } }
    }

    /// Runs one transaction.
    package func write<Value: Sendable>(
        as role: Store.Role = .write, _ operation: @escaping @Sendable (Store) throws -> Value
    ) async throws -> Value {
        try await fetching { try await engine.perform(as: role) { jobs, _ in try operation(jobs.store) } }
    }

    /// As `write`, for an operation that changes notes. Watchers in any process then send the change.
    package func change<Value: Sendable>(
        as role: Store.Role = .write, _ operation: @escaping @Sendable (Store) throws -> Value
    ) async throws -> Value {
        defer { directory.signalChange() }
        return try await write(as: role, operation)
    }

    /// Runs a job that may talk to the relay, after any other such job in any process.
    package func online<Value: Sendable>(_ work: @escaping @Sendable (Jobs) throws -> Value) async throws -> Value {
        try await job { jobs in
            try jobs.store.requireConnected()
            return try work(jobs)
        }
    }

    /// As `online`, for a job that a local vault can do too.
    package func job<Value: Sendable>(_ work: @escaping @Sendable (Jobs) throws -> Value) async throws -> Value {
        try await engine.perform(as: .sync) { jobs, _ in try work(jobs) }
    }

    package func requireConnected() async throws { try await read { try $0.requireConnected() } }
}
