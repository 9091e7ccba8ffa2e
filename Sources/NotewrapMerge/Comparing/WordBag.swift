/// The words of a text as hashes, to judge in linear time how alike two texts are.
struct WordBag {
    typealias Word = UInt64

    /// Sorted, each once.
    let words: [Word]

    /// The first byte of the first character that takes three.
    static let longLead: UInt8 = 0xE0
    private static let continuationMask: UInt8 = 0xC0
    private static let continuation: UInt8 = 0x80

    init(_ text: Bytes) {
        var words: [Word] = []
        for word in Self.words(in: text).sorted() where word != words.last { words.append(word) }
        self.words = words
    }

    /// Every word in order, whatever its case in ASCII. In Hangul and in scripts without spaces, each character is one.
    static func words(in original: Bytes) -> [Word] {
        let text = original.lowercased
        var words: [Word] = []
        var index = text.startIndex
        let end = text.endIndex
        while index < end {
            let start = index
            index += 1
            if standsAlone(at: start, in: text) {
                while index < end, text[index] & continuationMask == continuation { index += 1 }
            } else if text[start].isInWord {
                while index < end, text[index].isInWord, !standsAlone(at: index, in: text) { index += 1 }
            } else {
                continue
            }
            words.append(Lexicon.hash(text[start..<index]))
        }
        return words
    }

    private static func standsAlone(at index: Int, in text: [UInt8]) -> Bool {
        guard text[index] >= longLead, index + 1 < text.endIndex else { return false }
        switch UInt16(text[index]) << 8 | UInt16(text[index + 1]) {
        // The scripts of India, Georgian, Ethiopic, and Vietnamese and Greek letters with accents.
        case 0xE0A0...0xE0B7, 0xE183, 0xE188...0xE18C, 0xE1B8...0xE1BF: return false
        default: return true
        }
    }

    func common(with other: WordBag) -> [Word] {
        var common: [Word] = []
        var rest = other.words[...]
        for word in words {
            while let next = rest.first, next < word { rest = rest.dropFirst() }
            if rest.first == word { common.append(word) }
        }
        return common
    }
}
