import FoundationEssentials
import Glibc
import NotewrapCommandLine
import NotewrapSupport

extension Arguments {
    /// The moment that an option gives: a span back from now, or a local date with or without a time.
    func when(_ option: Option) throws -> Date? {
        guard let text = self[option] else { return nil }
        if let span = try? seconds(option) { return Date(timeIntervalSinceNow: -Double(span)) }
        guard let date = Date(midnightOf: text.lowercased()) ?? Date(calendarText: text.uppercased()) else {
            throw UsageError(
                "\(option.spelling) takes a span such as 8h or 2d, today, yesterday, a date such as 2026-01-31, or "
                    + "'2026-01-31 09:30'. It does not take '\(text.printable)'.")
        }
        return date
    }
}

extension Date {
    private static let calendarForm: String = "0000-00-00 00:00:00"

    fileprivate init?(midnightOf day: String) {
        guard let daysAgo: Int32 = ["today": 0, "yesterday": 1][day] else { return nil }
        var now: time_t = time(nil)
        var fields: tm = tm()
        tzset()
        localtime_r(&now, &fields)
        fields.tm_mday -= daysAgo
        fields.tm_hour = 0
        fields.tm_min = 0
        fields.tm_sec = 0
        fields.tm_isdst = -1
        self.init(timeIntervalSince1970: Double(mktime(&fields)))
    }

    /// `2026-01-31`, with minutes or seconds after a space or a `T`. A final `Z`, as JSON has it, means UTC.
    fileprivate init?(calendarText text: String) {
        let isUTC: Bool = text.hasSuffix("Z")
        let bare: Substring = text.dropLast(isUTC ? 1 : 0)
        let form: String = String(bare.map { $0.isASCII && $0.isNumber ? "0" : $0 == "T" ? " " : $0 })
        guard [10, 16, 19].contains(form.count), Self.calendarForm.hasPrefix(form) else { return nil }
        let numbers: [Int32] = bare.split { !$0.isNumber }.compactMap { Int32($0) } + [0, 0, 0]
        var fields: tm = tm()
        fields.tm_year = numbers[0] - 1900
        fields.tm_mon = numbers[1] - 1
        fields.tm_mday = numbers[2]
        fields.tm_hour = numbers[3]
        fields.tm_min = numbers[4]
        fields.tm_sec = numbers[5]
        // It carries what is out of range over, so the 30th of February comes back as another day.
        var carried: tm = fields
        let universal: time_t = timegm(&carried)
        guard [carried.tm_mon + 1, carried.tm_mday, carried.tm_hour, carried.tm_min] == Array(numbers[1...4]) else {
            return nil
        }
        fields.tm_isdst = -1
        self.init(timeIntervalSince1970: Double(isUTC ? universal : mktime(&fields)))
    }
}
