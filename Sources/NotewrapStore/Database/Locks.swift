import NotewrapSQLite

/// A state directory's locks, in the order in which they are taken.
package enum StoreLock: Int, CaseIterable, Sendable {
    /// For whoever talks to the relay. Only its holder changes the log, or deletes drafts.
    case sync
    /// For whoever works on the mirrored folder. It is never held across a request.
    case folder
    /// For one transaction. It is never held across a request.
    case write

    /// Asking for a case's name by reflection would slow every start.
    package var name: String { ["sync", "folder", "write"][rawValue] }
}

/// Grants the locks to one connection at a time, among all processes.
package protocol LockKeeper: AnyObject {
    /// Serves whoever is waiting before whoever has just let go.
    func acquire(_ lock: StoreLock, _ cancellation: Cancellation) throws
    func tryAcquire(_ lock: StoreLock) throws -> Bool
    func release(_ lock: StoreLock)
    /// Whether a note is being streamed in or out. Its drafts may be in no outbox, and must stay.
    func isStreaming() throws -> Bool
    /// Wakes whoever follows the feed.
    func ring()
}

/// The locks that one connection holds. It may take one that it has already.
package final class Locks: WriteGate {
    /// Ends a wait.
    package var cancellation: Cancellation = Cancellation()
    private let keeper: (any LockKeeper)?
    private var depths: [Int] = StoreLock.allCases.map { _ in 0 }
    /// The write lock was let go of for a while, and could not be had again.
    private var loss: (any Error)?

    /// - Parameter keeper: Nil for a database that nobody else can open.
    package init(guarding database: Database, keeper: (any LockKeeper)?) {
        self.keeper = keeper
        database.gate = self
    }

    package func holds(_ lock: StoreLock) -> Bool { depths[lock.rawValue] > 0 }

    package func holding<Value>(_ lock: StoreLock, _ body: () throws -> Value) throws -> Value {
        try take(lock)
        defer { drop(lock) }
        return try body()
    }

    package func holding<Value>(_ locks: some Collection<StoreLock>, _ body: () throws -> Value) throws -> Value {
        guard let first = locks.first else { return try body() }
        return try holding(first) { try holding(Array(locks.dropFirst()), body) }
    }

    func isStreaming() throws -> Bool { try keeper?.isStreaming() ?? false }

    func ring() { keeper?.ring() }

    package func enter() throws { try take(.write) }

    package func leave() { drop(.write) }

    package func isFree(_ lock: StoreLock) throws -> Bool {
        var wasHad = false
        try ifFree(lock) { wasHad = true }
        return wasHad
    }

    /// Runs `body` only if the lock can be had without waiting.
    func ifFree(_ lock: StoreLock, _ body: () throws -> Void) throws {
        guard try holds(lock) || keeper?.tryAcquire(lock) ?? true else { return }
        depths[lock.rawValue] += 1
        defer { drop(lock) }
        try body()
    }

    /// Lets go of the write lock while `body` runs.
    func releasingWrite<Value>(_ body: () -> Value) throws -> Value {
        let depth = exchange(&depths[StoreLock.write.rawValue], with: 0)
        keeper?.release(.write)
        let value = body()
        depths[StoreLock.write.rawValue] = depth
        do {
            try keeper?.acquire(.write, cancellation)
        } catch {
            loss = error
            throw error
        }
        return value
    }

    private func take(_ lock: StoreLock) throws {
        if let loss { throw loss }
        if !holds(lock) { try keeper?.acquire(lock, cancellation) }
        depths[lock.rawValue] += 1
    }

    private func drop(_ lock: StoreLock) {
        depths[lock.rawValue] -= 1
        guard !holds(lock), lock != .write || loss.take() == nil else { return }
        keeper?.release(lock)
    }
}
