/// The time at which an editor or a plugin says that a note was changed or made.
struct Stamp {
    /// Since an arbitrary day, in UTC if it has a zone.
    private let seconds: Int64
    /// The digits after the seconds' point.
    private let fraction: Bytes
    /// Only stamps of one form can be compared.
    private let form: Form

    private enum Form: Equatable {
        case count(digits: Int)
        case local, zoned
    }

    private static let changeKeys: Vocabulary = Vocabulary(
        """
        modified updated edited changed lastmod mtime lastmodified lastupdated lastupdate lastedited modifiedat
        updatedat editedat modifiedon updatedon datemodified dateupdated modifieddate updateddate modifiedtime
        updatedtime modificationdate modificationtime lastmodifiedat lastmodifieddate lastmodifiedtime moddate
        """)
    private static let creationKeys: Vocabulary = Vocabulary(
        "created createdat createdon ctime datecreated createddate createdtime creationdate creationtime")
    private static let months: [String] = [
        "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
    ]
    /// Words that say nothing more about the time.
    private static let fillers: Vocabulary = Vocabulary(
        "t st nd rd th at mon tue tues wed thu thur thurs fri sat sun monday tuesday wednesday thursday friday saturday sunday"
    )
    private static let longest: Int = 64

    /// The side with the later time of change, or the earlier time of creation if both gave the note one.
    /// Nil for any other key, and for values that are not times.
    static func winner(key: Bytes, values: Sides<Bytes>, isNew: Bool) -> Side? {
        let name = key.filter { $0.isInWord }.lowercased
        let isChange = changeKeys.contains(name)
        guard isChange || (isNew && creationKeys.contains(name)), let earlier = Stamp(values.earlier.trimmed),
            let later = Stamp(values.later.trimmed), earlier.form == later.form
        else { return nil }
        let isInOrder =
            earlier.seconds == later.seconds
            ? earlier.fraction.lexicographicallyPrecedes(later.fraction) : earlier.seconds < later.seconds
        return isInOrder == isChange ? .later : .earlier
    }

    /// Reads a count of seconds, a date with the year first, or one with an English month; then any time and zone.
    /// `01/02/2026` is not read, since it is two dates.
    private init?(_ value: Bytes) {
        guard value.count <= Self.longest else { return nil }
        let parts = Self.parts(of: value)
        if parts.count == 1, parts[0].text.count >= 8, let count = parts[0].text.decimal {
            seconds = count
            fraction = []
            form = .count(digits: parts[0].text.count)
            return
        }
        var rest = parts.filter { !Self.fillers.contains($0.text.lowercased) }[...]
        guard let day = Self.day(Array(rest.prefix(3))) else { return nil }
        rest = rest.dropFirst(3)

        var clock: [Int64] = []
        while clock.count < 3, let part = rest.first, clock.isEmpty || part.sign == .colon, part.text.count <= 2,
            let number = part.text.decimal
        {
            clock.append(number)
            rest.removeFirst()
        }
        fraction = clock.count == 3 && rest.first?.sign == .period ? rest.removeFirst().text : []
        if let half = rest.first?.text.lowercased, half.equals("am") || half.equals("pm"), !clock.isEmpty {
            clock[0] = clock[0] % 12 + (half.equals("pm") ? 12 : 0)
            rest.removeFirst()
        }
        guard let offset = Self.offset(rest) else { return nil }
        seconds = zip(clock, [3600, 60, 1]).reduce(day * 86400) { $0 + $1.0 * $1.1 } - offset
        form = rest.isEmpty ? .local : .zoned
    }

    /// A run of digits or of letters, and the sign before it.
    private typealias Part = (sign: UInt8?, text: Bytes)

    private static func parts(of value: Bytes) -> [Part] {
        var parts: [Part] = []
        var rest = value.drop { !$0.isInWord }
        while let first = rest.first {
            let text = rest.prefix { $0.isInWord && $0.isDigit == first.isDigit }
            parts.append((value[..<text.startIndex].last, text))
            rest = rest[text.endIndex...].drop { !$0.isInWord }
        }
        return parts
    }

    private static func day(_ parts: [Part]) -> Int64? {
        guard parts.count == 3, parts.allSatisfy({ $0.text.count <= 9 }) else { return nil }
        func month(_ part: Part) -> Int64? {
            months.firstIndex { part.text.lowercased.starts(with: $0) }.map { Int64($0 + 1) }
        }
        let numbers = parts.map { $0.text.decimal }
        if parts[0].text.count == 4, let year = numbers[0] {
            return day(year, numbers[1] ?? month(parts[1]), numbers[2])
        }
        guard parts[2].text.count == 4, let year = numbers[2] else { return nil }
        return day(year, month(parts[0]), numbers[1]) ?? day(year, month(parts[1]), numbers[0])
    }

    /// Counts from March, so that a leap day ends its year.
    private static func day(_ year: Int64, _ month: Int64?, _ day: Int64?) -> Int64? {
        guard let month, let day, (1...12).contains(month), (1...31).contains(day) else { return nil }
        let years = month > 2 ? year : year - 1
        return years * 365 + years / 4 - years / 100 + years / 400 + (153 * ((month + 9) % 12) + 2) / 5 + day
    }

    /// Seconds east of UTC: none for nothing, `Z` or `UTC`.
    private static func offset(_ parts: ArraySlice<Part>) -> Int64? {
        let parts = parts.drop { part in ["z", "utc", "gmt"].contains { part.text.lowercased.equals($0) } }
        guard let sign = parts.first?.sign else { return parts.isEmpty ? 0 : nil }
        let digits = Array(parts.map { $0.text }.joined())[...]
        guard sign == .plus || sign == .hyphen, digits.count == 2 || digits.count == 4, let number = digits.decimal
        else { return nil }
        let minutes = digits.count == 2 ? number * 60 : number / 100 * 60 + number % 100
        return minutes * (sign == .plus ? 60 : -60)
    }
}
