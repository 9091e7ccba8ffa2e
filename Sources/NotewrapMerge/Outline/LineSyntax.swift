/// What one line is, judged by itself.
struct LineSyntax {
    enum Dialect { case markdown, org }

    let indent: Bytes
    /// What follows the indentation, without the spaces at its end.
    let content: Bytes
    private let dialect: Dialect

    private static let tabWidth: Int = 4
    private static let deepestHeading: Int = 6
    private static let longestNumber: Int = 9
    private static let taskKeywords: Vocabulary = Vocabulary(
        "TODO DONE DOING NEXT NOW LATER WAIT WAITING STARTED CANCELED CANCELLED")
    private static let planningKeywords: Vocabulary = Vocabulary("SCHEDULED: DEADLINE: CLOSED:")

    init(_ line: Bytes, dialect: Dialect) {
        indent = line.prefix { $0 == .space || $0 == .tab || ($0 == .greaterThan && dialect == .markdown) }
        content = line[indent.endIndex...].trimmed
        self.dialect = dialect
    }

    var width: Int { indent.reduce(0) { $1 == .tab ? $0 + Self.tabWidth - $0 % Self.tabWidth : $0 + 1 } }
    var quoteDepth: Int { indent.count { $0 == .greaterThan } }
    var isBlank: Bool { content.isEmpty && quoteDepth == 0 }

    var headingLevel: Int? {
        let mark: UInt8 = dialect == .org ? .asterisk : .numberSign
        let level = content.prefix { $0 == mark }.count
        guard level > 0, content.dropFirst(level).first?.isSpace ?? true else { return nil }
        if dialect == .org { return indent.isEmpty ? level : nil }
        return level <= Self.deepestHeading && width < Self.tabWidth && quoteDepth == 0 ? level : nil
    }

    /// The level that this line gives the one above it.
    var underlineLevel: Int? {
        guard dialect == .markdown, indent.isEmpty, content.count >= 3 else { return nil }
        if content.allSatisfy({ $0 == .equals }) { return 1 }
        return content.allSatisfy { $0 == .hyphen } ? 2 : nil
    }

    var isRule: Bool {
        guard let mark = content.first, mark.isOne(of: "-*_") else { return false }
        return content.allSatisfy { $0 == mark || $0.isSpace } && content.count { $0 == mark } >= 3
    }

    /// A list item's `-` or `12.`.
    var bullet: Bytes? {
        let digits = content.prefix { $0.isDigit }.count
        guard digits <= Self.longestNumber, let sign = content.dropFirst(digits).first else { return nil }
        guard sign.isOne(of: digits > 0 ? ".)" : "-*+"), content.dropFirst(digits + 1).first?.isSpace ?? true else {
            return nil
        }
        return isRule ? nil : content.prefix(digits + 1)
    }

    /// The content after its bullet or heading marks.
    var body: Bytes { content.dropFirst(headingLevel ?? bullet?.count ?? 0).trimmed }

    var gist: Bytes {
        let body = body
        if body.first == .openBracket, body.dropFirst(2).first == .closeBracket,
            body.dropFirst(3).first?.isSpace ?? true
        {
            return body.dropFirst(3).trimmed
        }
        let keyword = body.prefix { $0.isUppercase }
        let isTask = keyword.count >= 3 && body.dropFirst(keyword.count).first?.isSpace ?? true
        return isTask && Self.taskKeywords.contains(keyword) ? body.dropFirst(keyword.count).trimmed : body
    }

    /// Org allows a heading one planning line, and Logseq a block one of each kind.
    var planningKey: Bytes? {
        guard content.first?.isUppercase == true else { return nil }
        let keyword = content.prefix { !$0.isSpace }
        guard Self.planningKeywords.contains(keyword) else { return nil }
        return dialect == .org ? keyword.suffix(1) : keyword
    }

    /// The `:NAME:` that opens a drawer, ends one, or starts a property in one.
    var drawerKey: Bytes? {
        guard content.first == .colon else { return nil }
        let word = content.prefix { !$0.isSpace }
        return word.count > 2 && word.last == .colon ? word : nil
    }

    var endsDrawer: Bool { content.count == 5 && content.lowercased.equals(":end:") }

    /// The `key::` of Logseq and Dataview, or Org's `#+KEY:`.
    var propertyKey: Bytes? {
        let word = content.prefix { !$0.isSpace }
        if dialect == .org { return word.starts(with: "#+") && word.last == .colon ? word : nil }
        return word.count > 2 && word.ends(with: "::") && word.first?.isInWord == true ? word : nil
    }

    /// The row of hyphens under a Markdown table's header.
    var isTableRule: Bool {
        content.allSatisfy { $0.isOne(of: "|-: \t") } && content.contains(.pipe) && content.contains(.hyphen)
    }
}

/// The start of a block whose lines are not the note's own structure.
enum Fence {
    case marks(UInt8, count: Int)
    case mathematics
    case comment
    /// Obsidian's, between `%%` and `%%`.
    case percentComment
    case orgBlock

    init?(opening text: Bytes, dialect: LineSyntax.Dialect) {
        guard let first = text.first, !first.isInWord else { return nil }
        let count = text.prefix { $0 == first }.count
        if text.prefix(8).lowercased.equals("#+begin_") {
            self = .orgBlock
        } else if dialect == .org {
            return nil
        } else if count >= 3, first.isOne(of: "`~"), first != .backtick || !text.dropFirst(count).contains(.backtick) {
            self = .marks(first, count: count)
        } else if text.equals("$$") {
            self = .mathematics
        } else if text.starts(with: "<!--"), !text.contains(.greaterThan) {
            self = .comment
        } else if text.starts(with: "%%"), !text.dropFirst(2).contains(where: { $0.isOne(of: "%") }) {
            self = .percentComment
        } else {
            return nil
        }
    }

    func isClosed(by text: Bytes) -> Bool {
        switch self {
        case .marks(let mark, let count): text.count >= count && text.allSatisfy { $0 == mark }
        case .mathematics: text.ends(with: "$$")
        case .comment: text.ends(with: "-->")
        case .percentComment: text.ends(with: "%%")
        case .orgBlock: text.prefix(6).lowercased.equals("#+end_")
        }
    }
}
