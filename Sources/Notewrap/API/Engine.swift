import NotewrapKeyStore

/// Runs a vault's operations on its replica, which it drops when the key store is locked or the key is changed, and
/// loads again when it is next needed. The replica holds every key that the vault has in memory.
final class Engine: @unchecked Sendable {
    private enum Attempt<Value: Sendable>: Sendable {
        case done(Value)
        case needsKey(StoreBinding)
    }

    /// Set for a watch, which must neither prompt nor undo a `lock` with a passphrase that it was once given.
    @TaskLocal static var waitsWhileLocked: Bool = false

    private static let pollInterval: Duration = .milliseconds(500)

    let keys: KeyAccess
    let progress: ProgressMeter
    private let directory: StateDirectory
    private let worker: Worker = Worker()
    /// Touched only on `worker`.
    private var replica: Replica?
    /// How often the replica has been loaded. Touched only on `worker`.
    private var loads: Int = 0

    init(directory: StateDirectory, keys: KeyAccess, replica: Replica? = nil) {
        (self.directory, self.keys, self.replica) = (directory, keys, replica)
        progress = replica?.environment.progress ?? ProgressMeter()
    }

    func perform<Value: Sendable>(_ operation: @escaping @Sendable (Replica) throws -> Value) async throws -> Value {
        var loaded: (binding: StoreBinding, key: StorageKey)?
        while true {
            let attempt: Attempt<Value> = try await withBinding { [self, loaded] binding, cancellation in
                if try keys.isLocked || replica?.store.follow(binding) == false { replica = nil }
                if replica == nil, let loaded, loaded.binding.namesSameKey(as: binding) {
                    var environment = Environment()
                    environment.progress = progress
                    let store = try LocalStore(
                        database: directory.database, binding: binding, key: loaded.key, random: environment.random)
                    replica = try Replica(store: store, environment: environment)
                    loads += 1
                }
                guard let replica else { return .needsKey(binding) }
                return .done(try replica.perform(cancellation: cancellation) { try operation(replica) })
            }
            switch attempt {
            case .done(let value): return value
            case .needsKey(let binding):
                loaded = nil
                loaded = try await load(binding).map { (binding, $0) }
            }
        }
    }

    /// Returns once the operation that is under way has ended.
    func dropKeys() async { await Task { try? await worker.run { [self] _ in replica = nil } }.value }

    func waitUntilLocked() async throws {
        // A store that cannot be locked is still looked at now and then, since the key may move to one that can.
        while !keys.isLocked { try await Task.sleep(for: keys.isLockable ? Self.pollInterval : .seconds(10)) }
    }

    /// Drops the keys and waits. It follows the database meanwhile, since a move or a logout ends the wait too. So
    /// does an unlock that is over between two looks, if an operation used it to load the keys.
    func waitUntilUnlocked(afterDroppingKeys dropped: () -> Void = {}) async throws {
        let seen = try await worker.run { [self] _ in
            replica = nil
            return loads
        }
        dropped()
        while try await withBinding({ [self] _, _ in keys.isLocked && loads == seen }) {
            try await Task.sleep(for: Self.pollInterval)
        }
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
            guard try await withBinding({ now, _ in now.namesSameKey(as: binding) }) else { return nil }
            guard Self.waitsWhileLocked, keys.isLocked else { throw error }
            return nil
        }
    }

    private func withBinding<Value: Sendable>(
        _ body: @escaping @Sendable (StoreBinding, Cancellation) throws -> Value
    ) async throws -> Value {
        try await worker.run { [self] cancellation in
            try directory.locked(cancellation) {
                let binding = try directory.binding()
                try keys.follow(binding)
                return try body(binding, cancellation)
            }
        }
    }
}
