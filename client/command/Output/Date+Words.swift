import FoundationEssentials
import NotewrapSystem

extension Date {
    /// In UTC, for JSON.
    var timestamp: String { NotewrapSystem.timestamp(milliseconds: boundedMilliseconds) }

    /// For people, such as `2026-01-31 09:30:00`.
    var localTime: String { localTimestamp(milliseconds: boundedMilliseconds) }

    var localDay: String { String(localTime.prefix(10)) }

    private var boundedMilliseconds: Int64 { Int64(min(max(timeIntervalSince1970, 0), 1e12) * 1000) }
}
