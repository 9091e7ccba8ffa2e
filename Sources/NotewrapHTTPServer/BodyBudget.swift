import NotewrapSupport
import Synchronization

/// Bounds the memory that the bodies of requests and responses hold at once, in all and for each sender.
final class BodyBudget: Sendable {
    /// So much of each exchange is free, so that small requests get through a full budget. The limit on connections
    /// bounds it.
    static let free: Int = 4096

    private let total: Int
    private let share: Int
    private let held: Mutex<(total: Int, bySender: [Bytes: Int])> = Mutex((0, [:]))

    init(total: Int, share: Int) { (self.total, self.share) = (total, share) }

    /// Changes what one exchange holds. False, with nothing changed, if it grows and there is no room.
    func resize(from old: Int, to new: Int, for sender: Bytes) -> Bool {
        let change = max(new - Self.free, 0) - max(old - Self.free, 0)
        guard change != 0 else { return true }
        return held.withLock { held in
            let own = held.bySender[sender, default: 0] + change
            guard change < 0 || (own <= share && held.total + change <= total) else { return false }
            held.total += change
            held.bySender[sender] = own == 0 ? nil : own
            return true
        }
    }
}
