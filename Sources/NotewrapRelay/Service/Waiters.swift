import NotewrapCrypto
import NotewrapProtocol
import Synchronization

/// Long polls that wait for an account's log to grow. Each is resumed exactly once.
final class Waiters: Sendable {
    /// A suspended connection cannot notice that its client has gone, so beyond this a member's oldest poll ends.
    static let perMember: Int = 8

    private struct Waiter {
        let ticket: Int
        let member: VerifyingKey
        let deadline: ContinuousClock.Instant
        let resume: @Sendable () -> Void
    }

    private struct State {
        var waiting: [AccountName: [Waiter]] = [:]
        var count: Int = 0
        var tickets: Int = 0

        mutating func remove(_ account: AccountName, where isDue: (Waiter) -> Bool) -> [Waiter] {
            guard let all = waiting[account], all.contains(where: isDue) else { return [] }
            let (due, rest) = (all.filter(isDue), all.filter { !isDue($0) })
            waiting[account] = rest.isEmpty ? nil : rest
            count -= due.count
            return due
        }
    }

    let limit: Int
    private let state: Mutex<State> = Mutex(State())

    init(limit: Int) { self.limit = limit }

    var count: Int { state.withLock { $0.count } }

    /// Returns a ticket, or nil if the limit is reached.
    func add(_ account: AccountName, member: VerifyingKey, seconds: Int, resume: @escaping @Sendable () -> Void) -> Int?
    {
        let (ticket, own): (Int?, [Int]) = state.withLock { state in
            guard state.count < limit else { return (nil, []) }
            (state.count, state.tickets) = (state.count + 1, state.tickets + 1)
            state.waiting[account, default: []].append(
                Waiter(ticket: state.tickets, member: member, deadline: .now + .seconds(seconds), resume: resume))
            return (state.tickets, state.waiting[account, default: []].filter { $0.member == member }.map(\.ticket))
        }
        for oldest in own.dropLast(Self.perMember) { wake(account, ticket: oldest) }
        return ticket
    }

    /// With no account, it wakes all.
    func wake(_ account: AccountName?) { wake(account) { _ in true } }

    func wake(_ account: AccountName, ticket: Int) { wake(account) { $0.ticket == ticket } }

    func wakeOverdue() {
        let now = ContinuousClock.now
        wake(nil) { $0.deadline <= now }
    }

    private func wake(_ account: AccountName?, where isDue: (Waiter) -> Bool) {
        let due = state.withLock { state in
            (account.map { [$0] } ?? Array(state.waiting.keys)).flatMap { state.remove($0, where: isDue) }
        }
        for waiter in due { waiter.resume() }
    }
}
