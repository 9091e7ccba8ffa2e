/// Reads any text as an outline, in one pass and without recursion. Nothing is an error.
struct OutlineParser {
    /// A line that later, deeper lines belong to.
    private struct Scope {
        let node: Int
        let width: Int
        let quoteDepth: Int
    }

    private let text: Bytes
    private let lines: [Bytes]
    private let syntax: [LineSyntax]
    /// For each line, the next `:END:` under the same heading.
    private let drawerEnds: [Int?]
    private let dialect: LineSyntax.Dialect
    private var outline: Outline = Outline()
    private var headings: [(node: Int, level: Int)] = []
    private var scopes: [Scope] = []
    private var drawer: Int?
    /// The end of the last node.
    private var position: Int

    /// A drawer that has not ended after this many lines is ordinary text.
    private static let longestDrawer: Int = 500
    /// A closing fence may be this much deeper than the opening one.
    private static let fenceSlack: Int = 3

    static func parse(_ text: Bytes, dialect: LineSyntax.Dialect) -> Outline {
        var parser = OutlineParser(text, dialect: dialect)
        var index = 0
        while index < parser.lines.count { index = parser.syntax[index].isBlank ? index + 1 : parser.read(at: index) }
        let block = parser.outline.nodes.count
        parser.outline.append(Outline.Node(kind: .end, gap: text[parser.position...], block: block))
        return parser.outline
    }

    private init(_ text: Bytes, dialect: LineSyntax.Dialect) {
        self.text = text
        self.dialect = dialect
        lines = text.lines
        syntax = lines.map { LineSyntax($0, dialect: dialect) }
        position = text.startIndex
        var end: Int?
        drawerEnds = syntax.enumerated().reversed().map { index, line in
            end = line.endsDrawer ? index : line.headingLevel == nil ? end : nil
            return end
        }.reversed()
    }

    /// Adds the node that starts on a line, and returns the line after it.
    private mutating func read(at index: Int) -> Int {
        let line = syntax[index]
        let isTight = position == lines[index].startIndex
        closeScopes(before: line, isTight: isTight)
        let id = outline.nodes.count
        let (kind, key, end) = classify(at: index, isTight: isTight)
        if case .heading(let level) = kind {
            while let open = headings.last, open.level >= level { headings.removeLast() }
        }

        var node = Outline.Node(kind: kind, gap: text[position..<lines[index].startIndex], indent: line.indent)
        node.parent = drawer ?? scopes.last?.node ?? headings.last?.node ?? Outline.root
        node.key = key
        position = lines[end - 1].endIndex
        if kind == .item { node.number = line.content.prefix { $0.isDigit } }
        node.text = text[(line.indent.endIndex + node.number.count)..<position]
        node.gist = end > index + 1 ? node.text.trimmed : line.gist
        // Fences and the name of a language are what any two blocks have in common.
        if kind == .code, end > index + 2 {
            node.gist = text[lines[index].endIndex..<lines[end - 1].startIndex].trimmed
        }
        node.block = block(continuedBy: node) ?? id
        outline.append(node)

        switch kind {
        case .heading(let level): headings.append((id, level))
        case .drawer: drawer = id
        case .end: drawer = nil
        case .item, .prose: scopes.append(Scope(node: id, width: line.width, quoteDepth: line.quoteDepth))
        default: break
        }
        return end
    }

    private mutating func closeScopes(before line: LineSyntax, isTight: Bool) {
        while let scope = scopes.last {
            let isItem = outline[scope.node].kind == .item
            // A line of text has under it only what follows at once, or an indented block would hang on its last line.
            let holds = line.width > scope.width && (isItem ? line.quoteDepth >= scope.quoteDepth : isTight)
            let startsQuote = line.quoteDepth > scope.quoteDepth && line.indent.indentation <= scope.width
            let node = outline[scope.node]
            let isSubitem = line.bullet != nil && outline[node.parent].kind == .item
            if holds, !startsQuote, isItem || (line.headingLevel == nil && !node.gist.isEmpty && !isSubitem) { return }
            scopes.removeLast()
        }
    }

    /// What starts on a line, and the line after its last.
    private func classify(at index: Int, isTight: Bool) -> (kind: Outline.Kind, key: Bytes, end: Int) {
        let line = syntax[index]
        let next = index + 1
        if drawer != nil {
            if line.endsDrawer { return (.end, line.content, next) }
            return line.drawerKey.map { (.property, $0, next) } ?? (.prose, [], next)
        }
        let previous = outline[outline.nodes.count - 1]
        if isTight, line.underlineLevel != nil, previous.kind.isHeading, syntax[index - 1].headingLevel == nil {
            return (.underline, line.content.prefix(1), next)
        }
        if let level = line.headingLevel, scopes.isEmpty { return (.heading(level: level), [], next) }
        if let fence = Fence(opening: line.body, dialect: dialect) {
            return (line.bullet == nil ? .code : .item, [], end(of: fence, openedAt: index))
        }
        if line.bullet != nil { return (.item, [], next) }
        if let end = endOfTable(at: index) { return (.table, [], end) }
        let isAttribute = allowsAttribute(after: previous)
        if isAttribute, let key = line.planningKey { return (.planning, key, next) }
        if line.drawerKey == line.content, opensDrawer(at: index) { return (.drawer, line.content, next) }
        if isAttribute, let key = line.propertyKey { return (.property, key, next) }
        if line.indent.isEmpty, !isTight || previous.kind != .prose, line.content.hasContent, next < lines.count,
            let level = syntax[next].underlineLevel
        {
            return (.heading(level: level), [], next)
        }
        return (.prose, [], next)
    }

    /// Further down in a section, such a line describes the entry that it is in, not the heading.
    private func allowsAttribute(after previous: Outline.Node) -> Bool {
        if let scope = scopes.last { return outline[scope.node].kind == .item }
        return previous.kind.isAttribute || previous.kind.isHeading || previous.kind == .root
    }

    /// A fence that is never closed ends with the item or quotation that it is in, or with the note.
    private func end(of fence: Fence, openedAt start: Int) -> Int {
        let opener = syntax[start]
        let floor = opener.bullet != nil ? opener.width : scopes.last?.width ?? -1
        let deepest = opener.width + (opener.bullet?.count ?? -1) + 1 + Self.fenceSlack
        var end = start + 1
        for index in (start + 1)..<lines.count where !syntax[index].isBlank {
            let line = syntax[index]
            if line.quoteDepth < opener.quoteDepth || (dialect == .org && line.headingLevel != nil) { break }
            let isCloser = line.width <= deepest && line.quoteDepth == opener.quoteDepth
            if isCloser, fence.isClosed(by: line.content) { return index + 1 }
            if line.width <= floor, line.bullet != nil { break }
            end = index + 1
        }
        return end
    }

    private func endOfTable(at start: Int) -> Int? {
        let hasRule = start + 1 < lines.count && syntax[start + 1].isTableRule && syntax[start].content.contains(.pipe)
        guard hasRule || syntax[start].content.first == .pipe else { return nil }
        return syntax[(start + 1)...].firstIndex { line in
            let isRow = line.content.first == .pipe || (hasRule && line.content.contains(.pipe))
            return !isRow || line.headingLevel != nil || (line.bullet != nil && !line.isTableRule)
        } ?? lines.count
    }

    private func opensDrawer(at start: Int) -> Bool {
        guard let end = drawerEnds[start], end > start, end - start <= Self.longestDrawer else { return false }
        return !syntax[(start + 1)..<end].contains { $0.content == syntax[start].content }
    }

    private func block(continuedBy node: Outline.Node) -> Int? {
        guard let previous = outline.children[node.parent].last.map({ outline[$0] }) else { return nil }
        let isTight = node.gap.isEmpty
        guard previous.isQuoted == node.isQuoted else { return nil }
        switch (previous.kind, node.kind) {
        case (.item, .item):
            let isSameList = previous.number.isEmpty == node.number.isEmpty && previous.text.first == node.text.first
            return isTight || isSameList ? previous.block : nil
        case (.prose, .item), (.prose, .code), (.prose, .table):
            return isTight || previous.isLabel ? previous.block : nil
        case (.prose, .prose): return isTight ? previous.block : nil
        case (.item, .prose): return isTight && !node.isLabel ? previous.block : nil
        default: return nil
        }
    }
}
