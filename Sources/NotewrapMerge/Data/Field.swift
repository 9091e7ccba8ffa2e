/// A key of the front matter with its value, or a comment between two keys.
///
/// This reads the block style that notes are written in. What it does not know is left to conflict.
struct Field {
    /// Without quotes.
    let key: Bytes
    /// Everything up to the value, with the `:` or `=`.
    let head: Bytes
    /// The rest of the first line, with its ending.
    let inline: Bytes
    /// The lines under the first.
    var nested: Bytes
    /// The blank lines after it.
    var gap: Bytes

    var text: Bytes { head + inline + nested }

    /// Nil unless every line is understood.
    static func all(in text: Bytes, syntax: FrontMatter.Syntax) -> [Field]? {
        let lines = text.lines
        let depth = lines.first { !$0.isBlank && $0.trimmed.first != .numberSign }?.indentation ?? 0
        var fields: [Field] = []
        var remarks: [Bytes: Int] = [:]
        var start = 0
        while start < lines.count {
            let line = lines[start]
            let isRemark = line.isBlank || line.trimmed.first == .numberSign
            // A TOML table takes in every key after it, so the tables stay together as the last field.
            let isTable = syntax == .toml && line.trimmed.first == .openBracket
            let rest = lines[(start + 1)...].prefix { next in
                isTable || next.isBlank || (!isRemark && continues(next, depth: depth, syntax: syntax))
            }
            let last = rest.last { !$0.isBlank } ?? line
            let nested = text[line.endIndex..<last.endIndex]
            let gap = text[last.endIndex..<(rest.last ?? line).endIndex]
            if isRemark || isTable {
                remarks[line.trimmed, default: 0] += 1
                let numbered: Bytes = line.trimmed + Array("\0\(remarks[line.trimmed, default: 0])".utf8)[...]
                let key: Bytes = isTable ? [.openBracket] : numbered
                fields.append(Field(key: key, head: line, inline: [], nested: nested, gap: gap))
            } else {
                guard line.indentation == depth, let (key, end) = key(of: line, syntax: syntax),
                    isClosed(text[end..<last.endIndex])
                else { return nil }
                fields.append(Field(key: key, head: line[..<end], inline: line[end...], nested: nested, gap: gap))
            }
            guard fields.count <= mostFields else { return nil }
            start = rest.endIndex
        }
        return fields
    }

    private static let mostFields: Int = 2000

    private static func continues(_ line: Bytes, depth: Int, syntax: FrontMatter.Syntax) -> Bool {
        if line.indentation != depth { return line.indentation > depth }
        let content = line.trimmed
        return content.first?.isOne(of: "]}") == true || (syntax == .yaml && ValueList.isItem(content))
    }

    /// The key, and where its separator ends.
    private static func key(of line: Bytes, syntax: FrontMatter.Syntax) -> (key: Bytes, end: Int)? {
        let content = line.trimmed
        guard let first = content.first, !first.isOne(of: "[]{}&*!|>%@`?,"), !ValueList.isItem(content) else {
            return nil
        }
        let quoteEnd = first.isOne(of: "\"'") ? endOfQuotation(content) : content.startIndex
        guard let quoteEnd else { return nil }
        let separator = content[quoteEnd...].indices.first { index in
            syntax == .toml
                ? line[index] == .equals : line[index] == .colon && line[(index + 1)...].first?.isSpace ?? true
        }
        guard let separator else { return nil }
        let key = unquoted(content[..<separator].trimmed)
        // `a.b = 1` and `a = 1` are different keys that cannot both stand.
        return syntax == .toml && key.contains(.period) ? nil : (key, separator + 1)
    }

    static func unquoted(_ text: Bytes) -> Bytes {
        text.count >= 2 && text.first?.isOne(of: "\"'") == true && text.first == text.last
            ? text.dropFirst().dropLast() : text
    }

    /// The position after the quotation that `text` starts with.
    static func endOfQuotation(_ text: Bytes) -> Int? {
        guard let mark = text.first else { return nil }
        var index = text.startIndex + 1
        while index < text.endIndex {
            let isDoubled = mark == .apostrophe && text[index] == mark && text[(index + 1)...].first == mark
            if text[index] == mark, !isDoubled { return index + 1 }
            index += isDoubled || (mark == .quote && text[index] == .backslash) ? 2 : 1
        }
        return nil
    }

    /// False if a quotation or a bracket stays open, and so would take in the keys after it.
    private static func isClosed(_ value: Bytes) -> Bool {
        var rest = value.trimmed
        if rest.starts(with: "\"\"\"") || rest.starts(with: "'''") {
            return rest.count >= 6 && rest.suffix(3) == rest.prefix(3)
        }
        var depth = 0
        var startsValue = true
        while let byte = rest.first {
            if startsValue, byte.isOne(of: "\"'") {
                guard let end = endOfQuotation(rest) else { return false }
                rest = rest[end...]
            } else {
                if byte.isOne(of: "[{") { depth += 1 }
                if byte.isOne(of: "]}") { depth -= 1 }
                rest = rest.dropFirst()
            }
            if depth <= 0 { return true }
            if !byte.isSpace { startsValue = byte.isOne(of: "[{,:=") }
        }
        return depth == 0
    }

    /// Whether YAML text has an `&anchor` or a `*reference`, by which one key depends on another.
    static func hasReferences(_ text: Bytes) -> Bool {
        text.indices.contains { index in
            guard text[index].isOne(of: "&*"), text[(index + 1)...].first?.isInWord == true else { return false }
            return text[..<index].last { !$0.isSpace }?.isOne(of: ":-[{,") ?? true
        }
    }
}
