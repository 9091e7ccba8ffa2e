import FoundationEssentials

extension Array where Element == UInt8 {
    private static let utf8Mark: Bytes = [0xef, 0xbb, 0xbf]
    private static let utf16Marks: [Bytes] = [[0xff, 0xfe], [0xfe, 0xff]]

    /// A text file as an editor saved it, without its byte order mark, and converted to UTF-8 if the mark says UTF-16.
    ///
    /// Other bytes stay as they are, so that ignore rules in an old encoding still merge and still keep files back.
    package func decodedTextFile() throws -> Bytes {
        let text = Self.utf16Marks.contains(Bytes(prefix(2))) ? try fromUTF16() : Bytes(trimmingPrefix(Self.utf8Mark))
        guard !text.contains(0) else {
            throw FormatError("it has NUL bytes, as UTF-16 without a byte order mark or UTF-32 has. Save it as UTF-8")
        }
        return text
    }

    private func fromUTF16() throws -> Bytes {
        // Foundation would drop half a code unit without a word.
        guard count.isMultiple(of: 2), let text = String(bytes: self, encoding: .utf16) else {
            throw FormatError("it is damaged UTF-16. Save it as UTF-8")
        }
        return Bytes(text.utf8)
    }
}
