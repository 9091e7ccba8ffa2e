import NotewrapSupport
import Synchronization

/// Bounds the memory that the bodies of requests and responses hold at once: in all, for each group of senders, and
/// for each sender.
final class BodyBudget: Sendable {
    /// So much of each exchange is free, so that small requests get through a full budget. The limit on connections
    /// bounds it.
    static let free: Int = 4096

    private let limits: HTTPServer.Limits
    /// The keys are `[]`, `[group]` and `[group, sender]`.
    private let held: Mutex<[[Bytes]: Int]> = Mutex([:])

    init(limits: HTTPServer.Limits) { self.limits = limits }

    /// Changes what one exchange holds. False, with nothing changed, if it grows and there is no room.
    func resize(from old: Int, to new: Int, for allowance: Allowance) -> Bool {
        let change = max(new - Self.free, 0) - max(old - Self.free, 0)
        guard change != 0 else { return true }
        let shares: [(key: [Bytes], limit: Int)] = [
            ([], limits.bodyMemory), ([allowance.group], limits.bodyMemoryPerGroup),
            ([allowance.group, allowance.sender], limits.bodyMemoryPerSender),
        ]
        return held.withLock { held in
            guard change < 0 || shares.allSatisfy({ held[$0.key, default: 0] + change <= $0.limit }) else {
                return false
            }
            for (key, _) in shares {
                let total = held[key, default: 0] + change
                held[key] = total == 0 ? nil : total
            }
            return true
        }
    }
}
