/// Splits text into words, spaces and signs, always between grapheme clusters.
struct Words {
    enum Kind {
        /// A run of letters and digits in a script that spaces its words.
        case word
        /// One cluster that may be a word by itself: a Han character, a hiragana, an emoji.
        case ideograph
        /// One cluster of a script that spells words with several and does not space them, such as Thai.
        case syllable
        case space
        case newline
        case sign
    }

    struct Piece {
        let text: Bytes
        let kind: Kind
    }

    private(set) var lexicon: Lexicon
    private var kinds: [Kind] = []
    private let budget: Budget

    init(budget: Budget) {
        lexicon = Lexicon(budget: budget)
        self.budget = budget
    }

    func kind(of token: Token) -> Kind { kinds[token] }

    func isNumber(_ token: Token) -> Bool { lexicon[token].leadingDigits > 0 }

    /// Whether a token carries meaning, rather than separating those that do.
    func isWord(_ token: Token) -> Bool {
        switch kinds[token] {
        case .word, .ideograph, .syllable: true
        case .space, .newline, .sign: false
        }
    }

    /// - Parameter text: Valid UTF-8.
    /// - Returns: Nothing once the budget is spent.
    mutating func split(_ text: [UInt8]) -> [Token] {
        guard budget.spend(2 * text.count) else { return [] }
        return Dates.joining(Self.pieces(of: text), of: text).map { piece in
            let token = lexicon.token(for: piece.text)
            if token == kinds.count { kinds.append(piece.kind) }
            return token
        }
    }

    private static func pieces(of text: [UInt8]) -> [Piece] {
        let clusters = clusters(in: text)
        var pieces: [Piece] = []
        var (index, start) = (0, 0)
        while index < clusters.count {
            let first = clusters[index]
            index += 1
            while index < clusters.count, first.kind == .word || first.kind == .space {
                if clusters[index].kind == first.kind {
                    index += 1
                } else if first.kind == .word, index + 1 < clusters.count, clusters[index + 1].kind == .word,
                    Self.joins(text, clusters[index - 1].end..<clusters[index].end)
                {
                    index += 2
                } else {
                    break
                }
            }
            pieces.append(Piece(text: text[start..<clusters[index - 1].end], kind: first.kind))
            start = clusters[index - 1].end
        }
        return pieces
    }

    /// Whether a sign between two words makes them one, as in "don't", "a.md" and "10:30".
    /// Combining one side's hour with the other's minute would give a time that nobody wrote.
    private static func joins(_ text: [UInt8], _ sign: Range<Int>) -> Bool {
        guard sign.count == 1 else { return text[sign].elementsEqual("’".utf8) }
        switch Unicode.Scalar(text[sign.lowerBound]) {
        case "'", "_", ".": return true
        case ",", ":", "/", "-": return text[sign.lowerBound - 1].isDigit && text[sign.upperBound].isDigit
        default: return false
        }
    }

    private static func clusters(in text: [UInt8]) -> [(end: Int, kind: Kind)] {
        var clusters: [(end: Int, kind: Kind)] = []
        clusters.reserveCapacity(text.count)
        var end = 0
        if text.allSatisfy({ $0.isASCII && $0 != .carriageReturn }) {
            for byte in text {
                end += 1
                clusters.append((end, kind(ofASCII: byte)))
            }
        } else {
            for character in String(decoding: text, as: UTF8.self) {
                end += character.utf8.count
                clusters.append((end, kind(of: character)))
            }
        }
        return clusters
    }

    private static func kind(ofASCII byte: UInt8) -> Kind {
        byte.isAlphanumeric ? .word : byte == .lineFeed ? .newline : byte.isSpace ? .space : .sign
    }

    private static func kind(of character: Character) -> Kind {
        guard let scalar = character.unicodeScalars.first, character.utf8.last != .lineFeed else { return .newline }
        switch scalar.value {
        case 0..<0x80:
            return kind(ofASCII: UInt8(scalar.value))
        // Thai and Lao, Myanmar, Khmer, the Tai scripts, Balinese, Javanese.
        case 0x0E00...0x0EFF, 0x1000...0x109F, 0x1780...0x17FF, 0x1950...0x19DF, 0x1A20...0x1AAF, 0x1B00...0x1B7F,
            0xA980...0xA9FF, 0xAA60...0xAADF:
            return .syllable
        // Hiragana, Bopomofo, Yi. A run of katakana is one word, like a run of letters.
        case 0x3041...0x309F, 0x3100...0x312F, 0xA000...0xA48F:
            return .ideograph
        default:
            if character.isWhitespace { return .space }
            if character.isPunctuation { return .sign }
            if scalar.properties.isIdeographic { return .ideograph }
            return character.isLetter || character.isNumber ? .word : .ideograph
        }
    }
}
