/// The value of a field, read as a list: `[a, b]`, lines of `- a`, one plain value, or nothing.
struct ValueList {
    enum Style: Equatable {
        /// What stands before the first item, between two, and after the last.
        case inline(opening: Bytes, separator: Bytes, closing: Bytes)
        /// What stands before each item.
        case lines(lead: Bytes)
    }

    /// With their quotes, and any further lines.
    private(set) var items: [Bytes] = []
    /// Nil unless it is written as a list.
    private(set) var style: Style?

    static func isItem(_ content: Bytes) -> Bool {
        content.first == .hyphen && content.dropFirst().first?.isSpace ?? true
    }

    init?(_ field: Field) {
        let inline = field.inline.trimmed
        if !field.nested.isEmpty {
            guard inline.isEmpty, readLines(field.nested) else { return nil }
        } else if inline.first == .openBracket {
            guard readInline(inline) else { return nil }
        } else if !inline.isEmpty, !inline.equals("null"), !inline.equals("~") {
            guard Self.fitsInline(inline) else { return nil }
            items = [inline]
        }
    }

    /// A field with these items. Nil if one of them cannot be written in this style.
    static func write(_ items: [Bytes], style: Style, after head: Bytes, ending: Bytes) -> Bytes? {
        switch style {
        case .inline(let opening, let separator, let closing):
            guard items.allSatisfy(fitsInline) else { return nil }
            return head + [.space] + opening + items.joined(separator: separator) + closing + ending
        case .lines(let lead):
            if items.isEmpty { return head + Array(" []".utf8) + ending }
            return head + ending + items.flatMap { lead + $0 + ending }
        }
    }

    private static func fitsInline(_ item: Bytes) -> Bool {
        guard let first = item.first, !item.contains(.lineFeed) else { return false }
        if first.isOne(of: "\"'") { return Field.endOfQuotation(item) == item.endIndex }
        return !first.isOne(of: "|>!&*%@`?") && !isItem(item) && !item.contains { $0.isOne(of: ",[]{}#:?") }
    }

    private mutating func readLines(_ text: Bytes) -> Bool {
        let lines = text.lines
        let depth = lines[0].indentation
        let starts = lines.filter { !$0.isBlank && $0.indentation <= depth }
        let lead = lines[0].prefix(depth + 2)
        guard lead.dropFirst(depth).equals("- "), starts.allSatisfy({ $0.starts(with: lead) }) else { return false }
        let ends = starts.dropFirst().map { $0.startIndex } + [text.endIndex]
        items = zip(starts, ends).map { line, end in
            let item = text[(line.startIndex + lead.count)..<end]
            return item.dropLast(item.lineEnding.count)
        }
        style = .lines(lead: lead)
        return true
    }

    private mutating func readInline(_ text: Bytes) -> Bool {
        guard text.count >= 2, text.last == .closeBracket else { return false }
        var rest = text.dropFirst().dropLast().trimmed
        while let first = rest.first {
            guard let start = first.isOne(of: "\"'") ? Field.endOfQuotation(rest) : rest.startIndex else {
                return false
            }
            let end = rest[start...].firstIndex(of: .comma) ?? rest.endIndex
            items.append(rest[..<end].trimmed)
            rest = rest[end...].dropFirst().trimmed
        }
        let separator = items.count > 1 ? text[items[0].endIndex..<items[1].startIndex] : [.comma, .space]
        let padding: Bytes = text.dropFirst().first == .space && !items.isEmpty ? [.space] : []
        style = .inline(opening: [.openBracket] + padding, separator: separator, closing: padding + [.closeBracket])
        return items.allSatisfy(Self.fitsInline)
    }
}
