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
    package var base64URL: String { Radix.base64URL.encode(self) }

    /// Decodes canonical unpadded base64url and nothing else.
    package init?(base64URL: String) {
        guard let bytes = Radix.base64URL.decode(Array(base64URL.utf8)) else { return nil }
        self = bytes
    }

    /// The text that these bytes spell, with U+FFFD where they are not UTF-8.
    package var text: String { String(decoding: self, as: UTF8.self) }
}

/// An unpadded encoding of bytes in an alphabet whose size is a power of two.
package struct Radix: Sendable {
    package static let base64URL: Radix = Radix("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_")
    package static let crockford: Radix = Radix("0123456789ABCDEFGHJKMNPQRSTVWXYZ")

    package let alphabet: Bytes
    private let width: Int
    /// The value of each byte that is a letter.
    private let digits: [Int?]

    private init(_ letters: String) {
        alphabet = Array(letters.utf8)
        width = alphabet.count.trailingZeroBitCount
        digits = (0...255).map(alphabet.firstIndex)
    }

    package func encode(_ bytes: Bytes) -> String {
        var output: Bytes = []
        var (buffer, bits) = (0, 0)
        for byte in bytes {
            buffer = (buffer << 8 | Int(byte)) & 0xffff
            bits += 8
            while bits >= width {
                bits -= width
                output.append(alphabet[(buffer >> bits) & (alphabet.count - 1)])
            }
        }
        if bits > 0 { output.append(alphabet[(buffer << (width - bits)) & (alphabet.count - 1)]) }
        return output.text
    }

    /// Returns nil unless `text` is exactly what `encode` would give.
    package func decode(_ text: Bytes) -> Bytes? {
        var output: Bytes = []
        var (buffer, bits) = (0, 0)
        for letter in text {
            guard let digit = digits[Int(letter)] else { return nil }
            buffer = (buffer << width | digit) & 0xffff
            bits += width
            if bits >= 8 {
                bits -= 8
                output.append(UInt8(truncatingIfNeeded: buffer >> bits))
            }
        }
        return bits < width && buffer & ((1 << bits) - 1) == 0 ? output : nil
    }
}
