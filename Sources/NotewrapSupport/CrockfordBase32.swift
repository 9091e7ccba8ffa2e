/// Crockford's base 32, unpadded, for codes that people copy by hand.
package enum CrockfordBase32 {
    package static let alphabet: Bytes = Array("0123456789ABCDEFGHJKMNPQRSTVWXYZ".utf8)
    /// The bits in a letter.
    private static let width: Int = 5

    package static func encode(_ bytes: Bytes) -> String {
        var output: Bytes = []
        var buffer = 0
        var bits = 0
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
    package static func decode(_ text: Bytes) -> Bytes? {
        var output: Bytes = []
        var buffer = 0
        var bits = 0
        for letter in text {
            guard let digit = alphabet.firstIndex(of: letter) else { return nil }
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
