extension Array where Element == UInt8 {
    /// Text that is safe on a terminal or in a log line. Control characters, direction overrides and bytes that
    /// are not UTF-8 become `\xNN`, and a backslash is doubled, so different bytes never print alike.
    package var printable: String {
        var output = ""
        var position = 0
        while position < count {
            let lead = self[position]
            let length = Swift.min(lead < 0xc0 ? 1 : (~lead).leadingZeroBitCount, count - position)
            let scalar = String(validating: self[position..<position + length], as: UTF8.self)?.unicodeScalars.first
            if let scalar, !scalar.isUnsafeToPrint {
                output += scalar == "\\" ? "\\\\" : String(scalar)
                position += length
            } else {
                output += lead == 0x0a ? "\\n" : "\\x" + [lead].hex
                position += 1
            }
        }
        return output
    }
}

extension String {
    package var printable: String { Bytes(utf8).printable }
}

extension Unicode.Scalar {
    fileprivate var isUnsafeToPrint: Bool {
        switch value {
        case 0..<0x20, 0x7f...0x9f, 0x2028...0x202e, 0x2066...0x2069: true
        default: false
        }
    }
}
