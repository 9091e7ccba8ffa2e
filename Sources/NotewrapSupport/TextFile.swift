extension Array where Element == UInt8 {
    /// A text file as an editor saved it, without its byte order mark, and converted to UTF-8 if the mark says UTF-16.
    package func decodedTextFile() throws -> Bytes {
        var text = starts(with: [0xef, 0xbb, 0xbf]) ? Bytes(dropFirst(3)) : self
        if starts(with: [0xff, 0xfe]) || starts(with: [0xfe, 0xff]) {
            let (high, low) = self[0] == 0xff ? (1, 0) : (0, 1)
            let units = stride(from: 2, to: count - 1, by: 2).map {
                UInt16(self[$0 + high]) << 8 | UInt16(self[$0 + low])
            }
            guard count.isMultiple(of: 2), let decoded = String(validating: units, as: UTF16.self) else {
                throw FormatError("it is damaged UTF-16. Save it as UTF-8")
            }
            text = Bytes(decoded.utf8)
        }
        guard !text.contains(0) else {
            throw FormatError("it has NUL bytes, as UTF-16 without a byte order mark or UTF-32 has. Save it as UTF-8")
        }
        return text
    }
}
