import NotewrapSupport

/// A gitignore pattern for one name: `*`, `?`, `[a-z]`, `[!a-z]`, `[[:digit:]]` and `\`. As in git, it works on bytes.
struct Glob: Sendable {
    private enum Token: Equatable {
        case byte(UInt8)
        case oneOf([Bool])
        case anything
    }

    private static let classes: [String: String] = [
        "alnum": "09AZaz", "alpha": "AZaz", "blank": "  \t\t", "cntrl": "\0\u{1f}\u{7f}\u{7f}", "digit": "09",
        "graph": "!~", "lower": "az", "print": " ~", "punct": "!/:@[`{~", "space": "\t\r  ", "upper": "AZ",
        "xdigit": "09AFaf",
    ]

    private let tokens: [Token]
    /// Most names fail on one of these, which is quick to see.
    let first: UInt8?
    let beforeLast: UInt8?
    let last: UInt8?

    init(_ pattern: ArraySlice<UInt8>) {
        var rest = pattern
        var tokens: [Token] = []
        while let byte = rest.popFirst() {
            switch byte {
            case 0x2a: tokens.append(.anything)
            case 0x3f: tokens.append(.oneOf([Bool](repeating: true, count: 256)))
            case 0x5b: tokens.append(.oneOf(Self.set(&rest)))
            case 0x5c: tokens.append(rest.popFirst().map(Token.byte) ?? .oneOf([Bool](repeating: false, count: 256)))
            default: tokens.append(.byte(byte))
            }
        }
        func literal(_ token: Token?) -> UInt8? { if case .byte(let byte) = token { byte } else { nil } }
        self.tokens = tokens
        first = literal(tokens.first)
        beforeLast = literal(tokens.dropLast().last)
        last = literal(tokens.last)
    }

    func matches(_ name: ArraySlice<UInt8>) -> Bool {
        guard first == nil || first == name.first, last == nil || last == name.last else { return false }
        return wildcardMatch(
            tokens, name, isWildcard: { $0 == .anything },
            matches: { token, byte in
                switch token {
                case .byte(let wanted): wanted == byte
                case .oneOf(let set): set[Int(byte)]
                case .anything: true
                }
            })
    }

    /// Reads up to the closing bracket. A set that has none matches nothing.
    private static func set(_ rest: inout ArraySlice<UInt8>) -> [Bool] {
        var members = [Bool](repeating: false, count: 256)
        let isNegated = rest.first == 0x21 || rest.first == 0x5e
        if isNegated { rest.removeFirst() }
        var isFirst = true
        while var low = rest.popFirst() {
            if low == 0x5d, !isFirst { return members.map { $0 != isNegated } }
            isFirst = false
            if low == 0x5b, let (name, ranges) = classes.first(where: { rest.starts(with: ":\($0.key):]".utf8) }) {
                for pair in Bytes(ranges.utf8).batches(limit: 2) {
                    for byte in pair[0]...pair[1] { members[Int(byte)] = true }
                }
                rest.removeFirst(name.utf8.count + 3)
                continue
            }
            if low == 0x5c { low = rest.popFirst() ?? low }
            var high = low
            if rest.first == 0x2d, let end = rest.dropFirst().first, end != 0x5d {
                high = end
                rest.removeFirst(2)
            }
            for byte in low...max(low, high) { members[Int(byte)] = true }
        }
        return [Bool](repeating: false, count: 256)
    }
}

/// Matches items against a pattern in which a wildcard stands for any run of them. It only ever backs up to the last
/// wildcard, so no pattern takes exponential time.
func wildcardMatch<Token, Item>(
    _ pattern: [Token], _ items: ArraySlice<Item>, isWildcard: (Token) -> Bool, matches: (Token, Item) -> Bool
) -> Bool {
    var (token, item) = (0, items.startIndex)
    var retry: (token: Int, item: Int)?
    while item < items.endIndex {
        if token < pattern.count, isWildcard(pattern[token]) {
            token += 1
            retry = (token, item)
        } else if token < pattern.count, matches(pattern[token], items[item]) {
            (token, item) = (token + 1, item + 1)
        } else if let last = retry {
            (token, item) = (last.token, last.item + 1)
            retry = (token, item)
        } else {
            return false
        }
    }
    return pattern[token...].allSatisfy(isWildcard)
}
