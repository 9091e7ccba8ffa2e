import FoundationEssentials

@usableFromInline package typealias Bytes = [UInt8]

extension Array where Element == UInt8 {
    /// Lowercase hexadecimal.
    package var hex: String {
        let digits: Bytes = Array("0123456789abcdef".utf8)
        return String(decoding: flatMap { [digits[Int($0 >> 4)], digits[Int($0 & 15)]] }, as: UTF8.self)
    }

    /// Decodes lowercase hexadecimal and nothing else.
    package init?(hex: String) {
        self = []
        var high: UInt8?
        for character in hex.utf8 {
            let digit: UInt8
            switch character {
            case 0x30...0x39: digit = character - 0x30
            case 0x61...0x66: digit = character - 0x57
            default: return nil
            }
            if let first = high { append(first << 4 | digit) }
            high = high == nil ? digit : nil
        }
        guard high == nil else { return nil }
    }

    /// Unpadded base64url.
    package var base64URL: String {
        Data(self).base64EncodedString(options: [.base64URLAlphabet, .omitPaddingCharacter])
    }

    /// Decodes canonical unpadded base64url and nothing else.
    package init?(base64URL: String) {
        // Foundation decodes only the standard alphabet, padded, and takes several spellings of the same bytes.
        let standard = base64URL.utf8.map { $0 == .hyphen ? .plus : $0 == .underscore ? .slash : $0 }
        let padding = Bytes(repeating: .equals, count: (4 - standard.count % 4) % 4)
        guard let data = Data(base64Encoded: Data(standard + padding)) else { return nil }
        self.init(data)
        guard self.base64URL == base64URL else { return nil }
    }

    /// The text that these bytes spell, with U+FFFD where they are not UTF-8.
    package var text: String { String(decoding: self, as: UTF8.self) }
}
