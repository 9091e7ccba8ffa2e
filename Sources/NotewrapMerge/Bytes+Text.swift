typealias Bytes = ArraySlice<UInt8>

extension UInt8 {
    static var lineFeed: UInt8 { UInt8(ascii: "\n") }
    static var carriageReturn: UInt8 { UInt8(ascii: "\r") }
    static var tab: UInt8 { UInt8(ascii: "\t") }
    static var space: UInt8 { UInt8(ascii: " ") }
    static var numberSign: UInt8 { UInt8(ascii: "#") }
    static var asterisk: UInt8 { UInt8(ascii: "*") }
    static var plus: UInt8 { UInt8(ascii: "+") }
    static var hyphen: UInt8 { UInt8(ascii: "-") }
    static var equals: UInt8 { UInt8(ascii: "=") }
    static var colon: UInt8 { UInt8(ascii: ":") }
    static var comma: UInt8 { UInt8(ascii: ",") }
    static var period: UInt8 { UInt8(ascii: ".") }
    static var slash: UInt8 { UInt8(ascii: "/") }
    static var backslash: UInt8 { UInt8(ascii: "\\") }
    static var pipe: UInt8 { UInt8(ascii: "|") }
    static var quote: UInt8 { UInt8(ascii: "\"") }
    static var apostrophe: UInt8 { UInt8(ascii: "'") }
    static var backtick: UInt8 { UInt8(ascii: "`") }
    static var greaterThan: UInt8 { UInt8(ascii: ">") }
    static var openBracket: UInt8 { UInt8(ascii: "[") }
    static var closeBracket: UInt8 { UInt8(ascii: "]") }
    static var openBrace: UInt8 { UInt8(ascii: "{") }
    static var closeBrace: UInt8 { UInt8(ascii: "}") }

    var isSpace: Bool { self == .space || (self >= .tab && self <= .carriageReturn) }
    var isDigit: Bool { self >= UInt8(ascii: "0") && self <= UInt8(ascii: "9") }
    var isLowercase: Bool { self >= UInt8(ascii: "a") && self <= UInt8(ascii: "z") }
    var isUppercase: Bool { self >= UInt8(ascii: "A") && self <= UInt8(ascii: "Z") }
    var isAlphanumeric: Bool { isLowercase || isUppercase || isDigit }
    var isASCII: Bool { self < 0x80 }
    /// Whether the byte may belong to a word, in any script.
    var isInWord: Bool { isAlphanumeric || !isASCII }
    var lowercased: UInt8 { isUppercase ? self - UInt8(ascii: "A") + UInt8(ascii: "a") : self }

    func isOne(of signs: String) -> Bool { signs.utf8.contains(self) }
}

extension [UInt8] {
    /// UTF-16 and many binary formats are valid UTF-8 but for their NULs.
    var isText: Bool { self[...].offset(of: 0, from: 0) == nil && String(validating: self, as: UTF8.self) != nil }
}

extension Collection<UInt8> {
    var isBlank: Bool { allSatisfy { $0.isSpace } }
    var lowercased: [UInt8] { map { $0.lowercased } }

    func starts(with text: String) -> Bool { starts(with: text.utf8) }
    func equals(_ text: String) -> Bool { elementsEqual(text.utf8) }
}

extension Bytes {
    /// Like `firstIndex(of:)`, which is many times slower in a debug build.
    func offset(of byte: UInt8, from start: Int) -> Int? {
        let origin = startIndex
        return withUnsafeBufferPointer { buffer in
            guard let bytes = buffer.baseAddress else { return nil }
            let end = buffer.count
            var index = start - origin
            while index < end {
                if bytes[index] == byte { return index + origin }
                index += 1
            }
            return nil
        }
    }

    /// Each line, with its ending if it has one.
    var lines: [Bytes] {
        var lines: [Bytes] = []
        var start = startIndex
        while start < endIndex {
            let end = (offset(of: .lineFeed, from: start) ?? endIndex - 1) + 1
            lines.append(self[start..<end])
            start = end
        }
        return lines
    }

    var trimmed: Bytes {
        var start = startIndex
        var end = endIndex
        while start < end, self[start].isSpace { start += 1 }
        while start < end, self[end - 1].isSpace { end -= 1 }
        return self[start..<end]
    }

    var indentation: Int { prefix { $0 == .space || $0 == .tab }.count }

    /// The line feed at the end, with the carriage return before it.
    var lineEnding: Bytes { suffix(last != .lineFeed ? 0 : dropLast().last == .carriageReturn ? 2 : 1) }

    /// False for blank lines, rules and code fences, which two unrelated edits often have in common.
    var hasContent: Bool {
        let text = trimmed
        return !text.starts(with: "```") && !text.starts(with: "~~~") && text.contains { $0.isInWord }
    }

    /// The value of one to eighteen digits.
    var decimal: Int64? {
        guard (1...18).contains(count), allSatisfy({ $0.isDigit }) else { return nil }
        return reduce(0) { $0 * 10 + Int64($1 - UInt8(ascii: "0")) }
    }

    /// How many digits, of any script, it starts with. It counts up to five.
    var leadingDigits: Int {
        if first?.isASCII ?? true { return prefix(5).prefix { $0.isDigit }.count }
        let scalars = String(decoding: prefix(20), as: UTF8.self).unicodeScalars.prefix(5)
        return scalars.prefix { $0.properties.generalCategory == .decimalNumber }.count
    }

    func ends(with text: String) -> Bool { suffix(text.utf8.count).equals(text) }
}

/// A fixed set of words.
struct Vocabulary {
    private let words: Set<[UInt8]>

    /// - Parameter list: The words, with spaces or line feeds between them.
    init(_ list: String) { words = Set(Array(list.utf8).split { $0.isSpace }.map { Array($0) }) }

    func contains(_ word: some Collection<UInt8>) -> Bool { words.contains(Array(word)) }
}
