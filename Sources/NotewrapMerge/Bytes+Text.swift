extension UInt8 {
    static var lineFeed: UInt8 { 0x0A }
    static var carriageReturn: UInt8 { 0x0D }

    var isSpace: Bool { self == 0x20 || (self >= 0x09 && self <= 0x0D) }
    var isDigit: Bool { self >= 0x30 && self <= 0x39 }
    var isLowercase: Bool { self >= 0x61 && self <= 0x7A }
    var isUppercase: Bool { self >= 0x41 && self <= 0x5A }
    var isAlphanumeric: Bool { isLowercase || isUppercase || isDigit }
}

extension [UInt8] {
    /// UTF-16 and many binary formats are valid UTF-8 but for their NULs.
    var isText: Bool { offset(of: 0, from: 0) == nil && String(validating: self, as: UTF8.self) != nil }

    /// Like `firstIndex(of:)`, which is many times slower in a debug build.
    func offset(of byte: UInt8, from start: Int) -> Int? {
        withUnsafeBufferPointer { buffer in
            guard let bytes = buffer.baseAddress else { return nil }
            let end = buffer.count
            var index = start
            while index < end {
                if bytes[index] == byte { return index }
                index += 1
            }
            return nil
        }
    }

    /// The end of the line that starts at `start`, after its line feed if it has one.
    func endOfLine(from start: Int) -> Int { (offset(of: .lineFeed, from: start) ?? count - 1) + 1 }
}

extension Collection<UInt8> {
    var isBlank: Bool { allSatisfy(\.isSpace) }
}

extension ArraySlice<UInt8> {
    var trimmed: ArraySlice<UInt8> {
        var rest = drop(while: \.isSpace)
        while rest.last?.isSpace == true { rest.removeLast() }
        return rest
    }

    var indentation: Int { prefix { $0 == 0x20 || $0 == 0x09 }.count }
}
