/// The words of a text as hashes, to judge in linear time how alike two texts are.
struct WordBag {
    typealias Word = UInt64

    /// Sorted, each once.
    let words: [Word]

    /// Characters from this lead byte on, and Thai with its neighbours, are mostly written without spaces.
    private static let unspacedLead: UInt8 = 0xE0
    private static let continuationMask: UInt8 = 0xC0
    private static let continuation: UInt8 = 0x80

    init(_ text: Bytes) {
        var words: [Word] = []
        for word in Self.words(in: text).sorted() where word != words.last { words.append(word) }
        self.words = words
    }

    /// Every word in order, whatever its case in ASCII. A character of three or four bytes counts as a word.
    static func words(in original: Bytes) -> [Word] {
        let text = original.lowercased
        var words: [Word] = []
        var index = text.startIndex
        let end = text.endIndex
        while index < end {
            let start = index
            index += 1
            if text[start] >= unspacedLead {
                while index < end, text[index] & continuationMask == continuation { index += 1 }
            } else if text[start].isInWord {
                while index < end, text[index].isInWord, text[index] < unspacedLead { index += 1 }
            } else {
                continue
            }
            words.append(Lexicon.hash(text[start..<index]))
        }
        return words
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
