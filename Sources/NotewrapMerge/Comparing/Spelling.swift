/// Tells a corrected word from another word.
enum Spelling {
    /// Shorter words that differ in one letter are as likely two words: `car` and `cat`.
    private static let shortestWord: Int = 5

    /// Whether two texts differ only in one letter of a word, or in the order of two letters.
    static func differsByASlip(_ before: Bytes, _ after: Bytes) -> Bool {
        let start = zip(before, after).prefix { $0 == $1 }.count
        let end = zip(before.dropFirst(start).reversed(), after.dropFirst(start).reversed()).prefix { $0 == $1 }.count
        let (old, new) = (before.dropFirst(start).dropLast(end), after.dropFirst(start).dropLast(end))
        let isSlip = max(old.count, new.count) == 1 || (old.count == 2 && old.reversed().elementsEqual(new))
        let around =
            before.prefix(start).reversed().prefix { $0.isAlphanumeric }.count
            + before.suffix(end).prefix { $0.isAlphanumeric }.count
        return isSlip && (old + new).allSatisfy { $0.isLowercase } && around + max(old.count, new.count) >= shortestWord
    }
}
