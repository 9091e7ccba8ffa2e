import Notewrap

/// One process's way to a device's locks. Processes never really overlap here, so a wait is a fault.
final class SimulatedLocks: LockKeeper {
    final class Table {
        var held: Set<StoreLock> = []
    }

    private let table: Table
    private let beforeTaking: () -> Void

    /// - Parameter beforeTaking: Is another process's chance to get in first.
    init(_ table: Table, beforeTaking: @escaping () -> Void = {}) {
        self.table = table
        self.beforeTaking = beforeTaking
    }

    func acquire(_ lock: StoreLock, _ cancellation: Cancellation) throws {
        if lock != .sync { beforeTaking() }
        guard tryAcquire(lock) else { throw Violation("a process had to wait for the \(lock) lock") }
    }

    func tryAcquire(_ lock: StoreLock) -> Bool { table.held.insert(lock).inserted }

    func release(_ lock: StoreLock) { table.held.remove(lock) }

    func isStreaming() -> Bool { false }

    func ring() {}
}
