import FoundationEssentials
import Glibc
import NotewrapSupport

/// The time of day, and waiting. A simulation passes its own.
package protocol WallClock: Sendable {
    /// Milliseconds since 1970.
    var now: Int64 { get }
    /// The date on the user's calendar, such as `2026-01-31`.
    var today: String { get }
    func sleep(milliseconds: Int)
}

extension WallClock {
    /// In UTC, so that a simulation is the same in every time zone.
    package var today: String { String(timestamp(milliseconds: now).prefix(10)) }
}

package struct SystemClock: WallClock {
    package init() {}

    package var now: Int64 {
        var time = timespec()
        clock_gettime(CLOCK_REALTIME, &time)
        return Int64(time.tv_sec) * 1000 + Int64(time.tv_nsec) / 1_000_000
    }

    package var today: String { String(localTimestamp(milliseconds: now).prefix(10)) }

    package func sleep(milliseconds: Int) { usleep(UInt32(clamping: milliseconds * 1000)) }
}

/// A moment as RFC 3339 in UTC, such as `2026-01-31T09:30:00Z`.
package func timestamp(milliseconds: Int64) -> String {
    let lastOfYear9999: Int64 = 253_402_300_799
    return Date(timeIntervalSince1970: Double(min(max(milliseconds / 1000, 0), lastOfYear9999))).ISO8601Format()
}
