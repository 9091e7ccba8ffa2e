import NotewrapStore
import NotewrapSupport

/// What a watcher leaves for a later round, because it is still going on. A plain sync leaves nothing.
package final class Pace {
    /// Times are in milliseconds.
    private static let stillFile: Int64 = 2000
    private static let stillOpenFile: Int64 = 60_000
    private static let longestWaitForFile: Int64 = 600_000
    private static let stillDamage: Int64 = 5000
    private static let fileInUse: Int64 = 30_000

    /// How soon the next round is due, if nothing else starts one.
    private(set) var retry: Int64?
    private var growingSince: [NotePath: Int64] = [:]
    private var damage: (count: Int, since: Int64) = (0, 0)

    package init() {}

    func startRound() { retry = nil }

    /// Picks the large files that are still being written.
    func growing(among files: [(path: NotePath, stamp: Stamp)], now: Int64, hasWriter: (NotePath) -> Bool) -> Set<
        NotePath
    > {
        var found: [NotePath: Int64] = [:]
        for (path, stamp) in files {
            // A rename moves only the change time, and a modification time can be set to anything.
            let age = now - min(stamp.modified, stamp.changed) / 1_000_000
            let since = growingSince[path] ?? now
            guard now - since < Self.longestWaitForFile, (-Self.stillFile..<Self.stillOpenFile).contains(age),
                age < Self.stillFile || hasWriter(path)
            else { continue }
            found[path] = since
            comeBack(in: age < Self.stillFile ? Self.stillFile - age : Self.stillFile)
        }
        growingSince = found
        return Set(found.keys)
    }

    /// Whether more notes have been damaged than the brake tolerates, and more may be about to be.
    func isDamageGoingOn(count: Int, now: Int64) -> Bool {
        if count != damage.count || now < damage.since { damage = (count, now) }
        guard count > Brake.tolerated, now - damage.since < Self.stillDamage else { return false }
        comeBack(in: Self.stillDamage - (now - damage.since))
        return true
    }

    /// Closing a file raises an event, but giving up a lock does not.
    func waitForFileInUse() { comeBack(in: Self.fileInUse) }

    private func comeBack(in milliseconds: Int64) { retry = min(retry ?? .max, milliseconds) }
}
