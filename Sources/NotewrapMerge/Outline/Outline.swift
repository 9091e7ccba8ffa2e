/// A note as a tree of lines. Writing the nodes out in order gives the note back, byte for byte.
struct Outline {
    enum Kind: Hashable {
        case root
        case heading(level: Int)
        /// The line of `=` or `-` under a heading.
        case underline
        /// Org's `SCHEDULED:`, `DEADLINE:` and `CLOSED:`.
        case planning
        case drawer
        /// `key:: value`, or in Org `:KEY: value` and `#+KEY: value`.
        case property
        case item
        case prose
        /// A whole block of code, mathematics or comment, with its fences.
        case code
        /// A whole table.
        case table
        /// The end of a drawer, or of the note.
        case end

        /// Whether the line describes its parent, and so means nothing under another.
        var isAttribute: Bool {
            self == .underline || self == .planning || self == .drawer || self == .property || self == .end
        }

        var isHeading: Bool {
            if case .heading = self { return true }
            return false
        }

        var isRunningText: Bool { self == .prose || self == .item }

        func isLike(_ other: Kind) -> Bool { self == other || (isHeading && other.isHeading) }
    }

    struct Node {
        var kind: Kind
        var parent: Int = 0
        /// The blank lines before it.
        var gap: Bytes = []
        /// Spaces, tabs and the `>` of quotations.
        var indent: Bytes = []
        /// The digits of a numbered item.
        var number: Bytes = []
        /// The rest, with its line ending.
        var text: Bytes = []
        /// What it says, without its bullet, tick box, heading marks or task keyword.
        var gist: Bytes = []
        /// For an attribute, the name that its parent may have only once.
        var key: Bytes = []
        /// The first node of its paragraph or list. A list belongs to the paragraph that introduces it.
        var block: Int = 0

        var whole: Bytes { gap + indent + number + text }

        /// What stands before the gist.
        var mark: Bytes { gist.isEmpty ? text.trimmed : text[..<gist.startIndex].trimmed }

        /// Whether it has a tick box or a task keyword.
        var isTask: Bool { mark.last.map { $0 == .closeBracket || $0.isUppercase } ?? false }

        var isQuoted: Bool { indent.contains(.greaterThan) }

        var endsASentence: Bool {
            gist.last?.isOne(of: ".!?") == true || ["。", "！", "？", "।", "؟"].contains { gist.ends(with: $0) }
        }

        var isMultiline: Bool {
            (text.offset(of: .lineFeed, from: text.startIndex) ?? text.endIndex) + 1 < text.endIndex
        }

        /// Whether it is like `phone:`, which waits for a value.
        var isLabel: Bool { gist.last == .colon || gist.ends(with: "：") || gist.ends(with: ":**") }

        /// Whether it is a line such as `---`, which parts slides or entries.
        var isRule: Bool { kind == .prose && LineSyntax(text, dialect: .markdown).isRule }

        /// Whether it is like `**Done**`, which serves as a heading.
        var isBoldTitle: Bool { kind == .prose && !isQuoted && gist.starts(with: "**") && gist.ends(with: "**") }

        /// Whether it is only a callout's `[!note]` or an HTML tag.
        var isTag: Bool {
            let closer: UInt8? = gist.starts(with: "[!") ? .closeBracket : gist.starts(with: "<") ? .greaterThan : nil
            return gist.last == closer && !gist.dropLast().contains { $0 == closer || $0 == .colon }
        }

        /// The `phone` of `phone: 111`.
        var fieldName: Bytes? {
            guard let colon = gist.prefix(Self.longestFieldName).firstIndex(of: .colon) else { return nil }
            let isSpaced = gist[colon...].dropFirst().first.map { $0.isSpace || $0.isOne(of: ":*") } ?? true
            return isSpaced && WordBag.words(in: gist[..<colon]).count <= 2 ? gist[..<colon] : nil
        }

        /// The `^1` of `[^1]: text`, or in Org the `fn:1` of `[fn:1] text`.
        var definedLabel: Bytes? {
            guard kind == .prose, text.first == .openBracket, let end = text.firstIndex(of: .closeBracket) else {
                return nil
            }
            return text[end...].starts(with: "]:") || text.starts(with: "[fn:") ? text[..<end].dropFirst() : nil
        }

        /// Whether it says enough to be known wherever it is, unlike `status: open`.
        var isSelfEvident: Bool { !kind.isAttribute && fieldName == nil && WordBag.words(in: gist).count > 2 }

        private static let longestFieldName: Int = 32
    }

    static let root: Int = 0

    /// In the note's order, so a parent comes before its children.
    private(set) var nodes: [Node] = [Node(kind: .root)]
    private(set) var children: [[Int]] = [[]]
    private var nextSiblings: [Int?] = [nil]

    init() {}

    /// A flat list, so that rows and values can be matched as lines are.
    init(items: [Bytes]) {
        for item in items { append(Node(kind: .item, text: item, gist: item)) }
    }

    subscript(index: Int) -> Node { nodes[index] }

    func nextSibling(of index: Int) -> Int? { nextSiblings[index] }

    mutating func append(_ node: Node) {
        if let previous = children[node.parent].last { nextSiblings[previous] = nodes.count }
        nextSiblings.append(nil)
        children[node.parent].append(nodes.count)
        children.append([])
        nodes.append(node)
    }
}
