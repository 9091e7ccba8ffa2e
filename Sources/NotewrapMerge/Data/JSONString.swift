/// Reads the escapes of a JSON string.
enum JSONString {
    /// Its UTF-16 units as bytes, which are the same however it is escaped. Nil if an escape is not JSON's.
    static func units(_ text: Bytes) -> Bytes? {
        var units: [UInt16] = []
        var rest = text
        while let slash = rest.firstIndex(of: .backslash) {
            units += String(decoding: rest[..<slash], as: UTF8.self).utf16
            rest = rest[(slash + 1)...]
            guard let unit = escape(&rest) else { return nil }
            units.append(unit)
        }
        units += String(decoding: rest, as: UTF8.self).utf16
        return Bytes(units.flatMap { [UInt8($0 >> 8), UInt8($0 & 0xFF)] })
    }

    private static func escape(_ rest: inout Bytes) -> UInt16? {
        guard let letter = rest.popFirst() else { return nil }
        if let pair = zip(#""\/bfnrt"#.utf8, "\"\\/\u{8}\u{C}\n\r\t".utf8).first(where: { $0.0 == letter }) {
            return UInt16(pair.1)
        }
        let digits = rest.prefix(4)
        guard letter.isOne(of: "u"), digits.count == 4, digits.allSatisfy({ $0.isAlphanumeric }) else { return nil }
        rest = rest.dropFirst(4)
        return UInt16(String(decoding: digits, as: UTF8.self), radix: 16)
    }
}
