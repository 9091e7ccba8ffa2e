import Glibc

/// A moment in this machine's time zone, for people to read, such as `2026-01-31 09:30:00`.
package func localTimestamp(milliseconds: Int64) -> String {
    let lastDayOfYear9999: Int64 = 253_402_214_400
    var seconds: time_t = time_t(min(max(milliseconds / 1000, 0), lastDayOfYear9999))
    var fields: tm = tm()
    tzset()
    localtime_r(&seconds, &fields)
    var text: [CChar] = [CChar](repeating: 0, count: 32)
    let count: Int = strftime(&text, text.count, "%Y-%m-%d %H:%M:%S", &fields)
    return String(decoding: text[..<count].map(UInt8.init(truncatingIfNeeded:)), as: UTF8.self)
}
