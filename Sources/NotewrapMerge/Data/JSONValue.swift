/// A JSON value, with the bytes that it was written in.
struct JSONValue {
    enum Kind { case object, array, scalar }

    struct Member {
        /// The space before it.
        let lead: Bytes
        /// With its quotes. An array's members have none.
        let key: Bytes
        /// The colon, with the space around it.
        let colon: Bytes
        let value: JSONValue
        /// The space after it.
        let trail: Bytes
    }

    let kind: Kind
    let text: Bytes
    let members: [Member]
    /// Equal for values that differ only in their spacing and the order of their keys.
    let meaning: Token

    subscript(key: String) -> JSONValue? { members.first { $0.key.dropFirst().dropLast().equals(key) }?.value }
}

/// Reads strict JSON.
struct JSONParser {
    private var rest: Bytes = []
    private var lexicon: Lexicon
    private let budget: Budget

    /// This limit keeps the recursion of the parser and the merge within any stack.
    private static let deepest: Int = 64

    /// What one value costs. It keeps a file of very many small values from taking gigabytes.
    private static let stepsPerValue: Int = 32

    init(budget: Budget) {
        self.budget = budget
        lexicon = Lexicon(budget: budget)
    }

    /// The meanings of all the values from one parser can be compared.
    mutating func parse(_ text: Bytes) -> JSONValue? {
        rest = text.drop(while: Self.isSpace)
        let value = value(depth: 0)
        return rest.allSatisfy(Self.isSpace) ? value : nil
    }

    private static func isSpace(_ byte: UInt8) -> Bool {
        byte == .space || byte == .lineFeed || byte == .carriageReturn || byte == .tab
    }

    private mutating func take(while predicate: (UInt8) -> Bool) -> Bytes {
        let taken = rest.prefix(while: predicate)
        rest = rest[taken.endIndex...]
        return taken
    }

    private mutating func take(_ byte: UInt8) -> Bool {
        guard rest.first == byte else { return false }
        rest = rest.dropFirst()
        return true
    }

    private mutating func value(depth: Int) -> JSONValue? {
        guard budget.spend(Self.stepsPerValue) else { return nil }
        if rest.first == .openBrace { return container(.object, closedBy: .closeBrace, depth: depth) }
        if rest.first == .openBracket { return container(.array, closedBy: .closeBracket, depth: depth) }
        guard let text = rest.first == .quote ? string() : literal() else { return nil }
        return JSONValue(kind: .scalar, text: text, members: [], meaning: lexicon.token(for: text))
    }

    private mutating func container(_ kind: JSONValue.Kind, closedBy closer: UInt8, depth: Int) -> JSONValue? {
        guard depth < Self.deepest else { return nil }
        let start = rest
        rest = rest.dropFirst()
        var members: [JSONValue.Member] = []
        repeat {
            let lead = take(while: Self.isSpace)
            if members.isEmpty, rest.first == closer { break }
            guard let key = kind == .object ? string() : [] else { return nil }
            let afterKey = rest
            if kind == .object {
                _ = take(while: Self.isSpace)
                guard take(.colon) else { return nil }
                _ = take(while: Self.isSpace)
            }
            let colon = afterKey[..<rest.startIndex]
            guard let value = value(depth: depth + 1) else { return nil }
            members.append(
                JSONValue.Member(lead: lead, key: key, colon: colon, value: value, trail: take(while: Self.isSpace)))
        } while take(.comma)
        guard take(closer) else { return nil }

        var parts = members.map { (key: lexicon.token(for: $0.key), value: $0.value.meaning) }
        if kind == .object { parts.sort { $0.key < $1.key } }
        let summary = [closer] + parts.flatMap { "\($0.key):\($0.value),".utf8 }
        return JSONValue(
            kind: kind, text: start[..<rest.startIndex], members: members, meaning: lexicon.token(for: summary[...]))
    }

    private mutating func string() -> Bytes? {
        guard rest.first == .quote, let end = Field.endOfQuotation(rest) else { return nil }
        let text = rest[..<end]
        rest = rest[end...]
        let hasBadEscape = text.contains(.backslash) && JSONString.units(text) == nil
        return hasBadEscape || text.contains { $0 < .space } ? nil : text
    }

    private mutating func literal() -> Bytes? {
        let text = take { $0.isAlphanumeric || $0.isOne(of: "+-.") }
        return Self.isNumber(text) || text.equals("true") || text.equals("false") || text.equals("null") ? text : nil
    }

    private static func isNumber(_ text: Bytes) -> Bool {
        var rest = text
        func skip(_ signs: String) -> Bool { rest.first?.isOne(of: signs) == true && rest.popFirst() != nil }
        func skipDigits() -> Bool {
            defer { rest = rest.drop { $0.isDigit } }
            return rest.first?.isDigit == true
        }
        _ = skip("-")
        guard skip("0") || skipDigits(), !skip(".") || skipDigits() else { return false }
        guard skip("eE") else { return rest.isEmpty }
        _ = skip("+-")
        return skipDigits() && rest.isEmpty
    }
}
