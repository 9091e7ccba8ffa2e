import NotewrapKeyStore
import Synchronization

/// Runs a vault's operations, each kind on threads of its own, so that none queues behind the network. It drops the keys
/// when the key store is locked or the key is changed, and fetches them again when they are next needed.
final class Engine: Sendable {
    private enum Attempt<Value: Sendable>: Sendable {
        case done(Value)
        case needsKey(StoreBinding)
    }

    /// Set for a watch, which must neither prompt nor undo a `lock` with a passphrase that it was once given.
    @TaskLocal static var waitsWhileLocked: Bool = false

    private static let pollInterval: Duration = .milliseconds(500)
    private static let readerCount: Int = 4

    let keys: KeyAccess
    let progress: ProgressMeter
    let pool: ConnectionPool
    let bell: Bell
    private let runningJobs: Atomic<Int> = Atomic(0)
    let network: Network
    private let writer: Worker = Worker()
    private let folderWorker: Worker = Worker()
    private let syncer: Worker = Worker()
    private let readers: [Worker] = (0..<readerCount).map { _ in Worker() }
    /// How many reads each reader has been given and has not finished.
    private let reads: Mutex<[Int]> = Mutex([Int](repeating: 0, count: readerCount))

    init(directory: StateDirectory, keys: KeyAccess, jobs: Jobs? = nil, key: ConnectionPool.Key? = nil) {
        self.keys = keys
        pool = ConnectionPool(home: directory, jobs: jobs, key: key)
        bell = Bell(directory)
        network = jobs?.link.network ?? .system
        progress = jobs?.store.environment.progress ?? ProgressMeter()
    }

    /// Whether a job that talks to the relay is running in this process.
    var isSyncing: Bool { runningJobs.load(ordering: .acquiring) > 0 }

    func perform<Value: Sendable>(
        as role: Store.Role, _ operation: @escaping @Sendable (Jobs, StateDirectory) throws -> Value
    ) async throws -> Value {
        var fetched: ConnectionPool.Key?
        while true {
            let attempt: Attempt<Value> = try await withBinding(as: role) {
                [self, fetched] connection, binding, cancellation in
                guard let jobs = try jobs(of: connection, binding, fetched: fetched) else {
                    return .needsKey(binding)
                }
                let work = { try operation(jobs, connection.directory) }
                guard role == .sync else {
                    return .done(try jobs.store.perform(as: role, cancellation: cancellation, work))
                }
                runningJobs.add(1, ordering: .releasing)
                bell.ring()
                defer {
                    runningJobs.subtract(1, ordering: .releasing)
                    connection.directory.files.ring()
                    if jobs.store.feed.hasMadeNews { connection.directory.signalNews() }
                }
                return .done(try jobs.perform(cancellation: cancellation, work))
            }
            switch attempt {
            case .done(let value): return value
            case .needsKey(let binding):
                fetched = nil
                fetched = try await load(binding).map { ConnectionPool.Key(binding: binding, storage: $0) }
            }
        }
    }

    /// Returns once the operations that are under way have ended.
    func dropKeys() async {
        pool.dropKeys()
        await Task { for worker in [syncer, folderWorker, writer] + readers { try? await worker.run { _ in } } }.value
        pool.dropKeys()
        bell.ring()
    }

    func waitUntilLocked() async throws {
        // A store that cannot be locked is still looked at now and then, since the key may move to one that can.
        while !keys.isLocked { try await Task.sleep(for: keys.isLockable ? Self.pollInterval : .seconds(10)) }
    }

    /// Drops the keys and waits. It follows the database meanwhile, since a move or a logout ends the wait too. So
    /// does an unlock that is over between two looks, if an operation used it to load the keys.
    func waitUntilUnlocked(afterDroppingKeys dropped: () -> Void = {}) async throws {
        await dropKeys()
        let seen = pool.loads
        dropped()
        while try await withBinding(as: .read, { [self] _, _, _ in keys.isLocked && pool.loads == seen }) {
            try await Task.sleep(for: Self.pollInterval)
        }
    }

    /// Nil if the key must be fetched first.
    private func jobs(of connection: ConnectionPool.Connection, _ binding: StoreBinding, fetched: ConnectionPool.Key?)
        throws -> Jobs?
    {
        if keys.isLocked {
            pool.dropKeys()
            connection.jobs = nil
        }
        if try connection.jobs?.store.records.follow(binding) == false { connection.jobs = nil }
        if try connection.jobs?.store.isOutdated() == true { connection.jobs = nil }
        if let jobs = connection.jobs { return jobs }
        guard let key = fetched ?? pool.key, key.binding.namesSameKey(as: binding) else { return nil }
        var environment = Environment()
        environment.progress = progress
        let records = try LocalStore(
            database: connection.directory.database, binding: binding, key: key.storage, random: environment.random)
        connection.jobs = Jobs(
            try Store(records: records, locks: connection.directory.locks, environment: environment), network: network)
        if fetched != nil { pool.keep(key, for: connection) }
        return connection.jobs
    }

    /// Nil if the database should be read again.
    private func load(_ binding: StoreBinding) async throws -> StorageKey? {
        if Self.waitsWhileLocked, keys.isLocked {
            try await waitUntilUnlocked()
            return nil
        }
        do {
            return try await explained { try await keys.key(for: binding) }
        } catch {
            // A rotation in another process may have removed the key since the binding was read.
            guard try await withBinding(as: .read, { _, now, _ in now.namesSameKey(as: binding) }) else { return nil }
            guard Self.waitsWhileLocked, keys.isLocked else { throw error }
            return nil
        }
    }

    /// The storage key is changed only under all the locks, so the binding holds for as long as `body` runs.
    private func withBinding<Value: Sendable>(
        as role: Store.Role,
        _ body: @escaping @Sendable (ConnectionPool.Connection, StoreBinding, Cancellation) throws -> Value
    ) async throws -> Value {
        try await run(as: role) { [self] cancellation in
            try pool.using(for: role) { connection in
                try connection.directory.holding(role.locks, cancellation) {
                    let binding = try connection.directory.binding()
                    try keys.follow(binding)
                    return try body(connection, binding, cancellation)
                }
            }
        }
    }

    private func run<Value: Sendable>(as role: Store.Role, _ work: @escaping @Sendable (Cancellation) throws -> Value)
        async throws -> Value
    {
        switch role {
        case .write: return try await writer.run(work)
        case .folder: return try await folderWorker.run(work)
        case .sync: return try await syncer.run(work)
        case .read:
            let number = reads.withLock { reads in
                let number = reads.firstIndex(of: reads.min() ?? 0) ?? 0
                reads[number] += 1
                return number
            }
            defer { reads.withLock { $0[number] -= 1 } }
            return try await readers[number].run(work)
        }
    }
}
