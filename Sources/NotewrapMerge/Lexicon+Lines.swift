/// What a line is for, as far as plain text and Markdown show it.
extension Lexicon {
    func isBlank(_ line: Token) -> Bool { self[line].isBlank }

    /// False for blank lines, rules and code fences, which two unrelated edits often have in common.
    func hasContent(_ line: Token) -> Bool {
        let text = self[line].drop(while: \.isSpace)
        if text.starts(with: "```".utf8) || text.starts(with: "~~~".utf8) { return false }
        return text.contains { $0.isAlphanumeric || $0 >= 0x80 }
    }

    func isHeading(_ line: Token) -> Bool {
        let marks = self[line].prefix { $0 == UInt8(ascii: "#") }.count
        return marks > 0 && self[line].dropFirst(marks).first?.isSpace == true
    }
}
