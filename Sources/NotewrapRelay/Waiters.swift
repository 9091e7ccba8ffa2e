import Dispatch
import NotewrapProtocol
import Synchronization

/// Long polls that wait for an account's log to grow. Each is resumed exactly once.
final class Waiters: Sendable {
    private let waiting: Mutex<[AccountName: [Int: @Sendable () -> Void]]> = Mutex([:])
    private let tickets: Atomic<Int> = Atomic(0)

    /// The deadline also clears away polls whose clients have gone, which a suspended connection cannot notice.
    func add(_ account: AccountName, seconds: Int, resume: @escaping @Sendable () -> Void) -> Int {
        let ticket = tickets.wrappingAdd(1, ordering: .relaxed).newValue
        waiting.withLock { $0[account, default: [:]][ticket] = resume }
        DispatchQueue.global().asyncAfter(deadline: .now() + .seconds(seconds)) { self.wake(account, ticket: ticket) }
        return ticket
    }

    func wake(_ account: AccountName) {
        for resume in (waiting.withLock { $0.removeValue(forKey: account) } ?? [:]).values { resume() }
    }

    func wake(_ account: AccountName, ticket: Int) {
        let resume = waiting.withLock { waiting in
            defer { if waiting[account]?.isEmpty == true { waiting[account] = nil } }
            return waiting[account]?.removeValue(forKey: ticket)
        }
        resume?()
    }
}
