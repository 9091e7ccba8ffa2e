import NotewrapKeyStore
import NotewrapSystem

/// A vault's connections to its directory, and every key that it has in memory.
///
/// A second connection is opened only when two operations overlap, since each keeps its own copy of the tables.
final class ConnectionPool: @unchecked Sendable {
    final class Connection {
        let directory: StateDirectory
        /// Nil until the key is at hand.
        var jobs: Jobs?
        fileprivate var role: Store.Role?
        fileprivate var generation: Int = 0

        fileprivate init(_ directory: StateDirectory, jobs: Jobs? = nil) {
            self.directory = directory
            self.jobs = jobs
        }
    }

    struct Key: Sendable {
        let binding: StoreBinding
        let storage: StorageKey
    }

    private let home: StateDirectory
    private let lock: Lock = Lock()
    private var idle: [Connection]
    private var latestKey: Key?
    /// Rises whenever the keys are dropped.
    private var generation: Int = 0
    private var loadCount: Int = 0

    init(home: StateDirectory, jobs: Jobs?, key: Key?) {
        self.home = home
        idle = [Connection(home, jobs: jobs)]
        latestKey = key
    }

    /// How often a key has been fetched and used.
    var loads: Int { lock.withLock { loadCount } }

    var key: Key? { lock.withLock { latestKey } }

    func keep(_ key: Key, for connection: Connection) {
        lock.withLock {
            latestKey = key
            loadCount += 1
            connection.generation = generation
        }
    }

    /// A connection that is in use loses its keys when it comes back.
    func dropKeys() {
        lock.withLock {
            latestKey = nil
            generation += 1
            for connection in idle { connection.jobs = nil }
        }
    }

    /// Prefers the connection that last had this role, which has its tables loaded and its link to the relay open.
    func using<Value>(for role: Store.Role, _ body: (Connection) throws -> Value) throws -> Value {
        try home.files.requirePresent()
        let free: Connection? = lock.withLock {
            (idle.lastIndex { $0.role == role } ?? idle.lastIndex { $0.role != .sync } ?? idle.indices.last)
                .map { idle.remove(at: $0) }
        }
        let connection = try free ?? Connection(StateDirectory(path: home.path, create: false))
        lock.withLock {
            if connection.role != .sync { connection.role = role }
            if connection.jobs == nil { connection.generation = generation }
        }
        defer {
            lock.withLock {
                if connection.generation != generation { connection.jobs = nil }
                idle.append(connection)
            }
        }
        return try body(connection)
    }

    /// Never frees the tables, for a process that is about to end.
    func abandonTables() { lock.withLock { for connection in idle { connection.jobs?.store.records.abandonTables() } } }
}
