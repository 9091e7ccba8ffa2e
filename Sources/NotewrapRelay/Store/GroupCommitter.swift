import Dispatch
import NotewrapSQLite
import NotewrapSystem
import Synchronization

/// Runs the writes that arrive during one flush in a single transaction, so that they share the next.
/// It has no thread of its own: the first in line does the work of all, and a lone writer just writes.
final class GroupCommitter: @unchecked Sendable {
    private final class Write: @unchecked Sendable {
        let isDurable: Bool
        var body: (() throws -> Void)?
        var failure: (any Error)?
        /// Signalled when the write is done, or has become the first in line.
        let turn: DispatchSemaphore = DispatchSemaphore(value: 0)

        init(isDurable: Bool, body: @escaping () throws -> Void) { (self.isDurable, self.body) = (isDurable, body) }
    }

    private let database: Database
    private let lock: Lock
    private let line: Mutex<[Write]> = Mutex([])

    /// `lock` is held while the database is in use.
    init(database: Database, lock: Lock) { (self.database, self.lock) = (database, lock) }

    func write(durable: Bool, _ body: () throws -> Void) throws {
        try withoutActuallyEscaping(body) { body in
            let write = Write(isDurable: durable, body: body)
            let isFirst = line.withLock { line in
                line.append(write)
                return line.count == 1
            }
            if !isFirst { write.turn.wait() }
            if write.body != nil { lead() }
            if let failure = write.failure { throw failure }
        }
    }

    private func lead() {
        let group = line.withLock { $0 }
        lock.withLock { commit(group) }
        for write in group { write.body = nil }
        let next = line.withLock { line in
            line.removeFirst(group.count)
            return line.first
        }
        next?.turn.signal()
        for write in group.dropFirst() { write.turn.signal() }
    }

    private func commit(_ group: [Write]) {
        do {
            try database.write(durable: group.contains(where: \.isDurable)) {
                guard group.count > 1 else { return try group.first?.body?() ?? () }
                for write in group {
                    do {
                        try database.write { try write.body?() }
                    } catch {
                        write.failure = error
                    }
                }
            }
        } catch {
            // Even a refusal may have rested on a write of the group that is now undone.
            for write in group { write.failure = error }
        }
    }
}
