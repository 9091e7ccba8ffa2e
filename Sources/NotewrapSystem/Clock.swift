import Glibc
import NotewrapSupport

/// The time of day, and waiting. A simulation passes its own.
package protocol WallClock: Sendable {
    /// Milliseconds since 1970.
    var now: Int64 { get }
    func sleep(milliseconds: Int)
}

package struct SystemClock: WallClock {
    package init() {}

    package var now: Int64 {
        var time = timespec()
        clock_gettime(CLOCK_REALTIME, &time)
        return Int64(time.tv_sec) * 1000 + Int64(time.tv_nsec) / 1_000_000
    }

    package func sleep(milliseconds: Int) { usleep(UInt32(clamping: milliseconds * 1000)) }
}

/// A moment as RFC 3339 in UTC, such as `2026-01-31T09:30:00Z`.
package func timestamp(milliseconds: Int64) -> String {
    var seconds = time_t(min(max(milliseconds / 1000, 0), 253_402_300_799))
    var parts = tm()
    gmtime_r(&seconds, &parts)
    func two(_ value: Int32) -> String { value < 10 ? "0\(value)" : "\(value)" }
    return "\(parts.tm_year + 1900)-\(two(parts.tm_mon + 1))-\(two(parts.tm_mday))"
        + "T\(two(parts.tm_hour)):\(two(parts.tm_min)):\(two(parts.tm_sec))Z"
}
