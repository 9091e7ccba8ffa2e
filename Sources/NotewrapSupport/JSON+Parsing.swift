extension JSON {
    /// Parses strictly: UTF-8 only, integers only, no repeated field, at most 32 levels.
    package init(parsing bytes: Bytes) throws {
        var parser = JSONParser(input: bytes)
        self = try parser.value(depth: 0)
        guard parser.peek() == nil else { throw parser.unexpected() }
    }
}

private struct JSONParser {
    let input: Bytes
    var position: Int = 0

    func unexpected() -> FormatError {
        FormatError(position < input.count ? "the JSON is malformed at byte \(position)" : "the JSON ends early")
    }

    mutating func peek() -> UInt8? {
        while position < input.count, [0x20, 0x09, 0x0a, 0x0d].contains(input[position]) { position += 1 }
        return position < input.count ? input[position] : nil
    }

    mutating func take(_ word: String) -> Bool {
        _ = peek()
        guard input[position...].starts(with: word.utf8) else { return false }
        position += word.utf8.count
        return true
    }

    mutating func value(depth: Int) throws -> JSON {
        guard depth < 32 else { throw FormatError("the JSON is nested more than 32 levels deep") }
        if take("null") { return .null }
        if take("true") { return .bool(true) }
        if take("false") { return .bool(false) }
        if take("\"") { return .string(try restOfString()) }
        if take("[") { return .array(try elements(until: "]") { try $0.value(depth: depth + 1) }) }
        guard take("{") else { return .number(try integer()) }
        let fields = try elements(until: "}") { parser -> JSON.Field in
            guard parser.take("\"") else { throw parser.unexpected() }
            let name = try parser.restOfString()
            guard parser.take(":") else { throw parser.unexpected() }
            return JSON.Field(name, try parser.value(depth: depth + 1))
        }
        guard Set(fields.map(\.name)).count == fields.count else { throw FormatError("the JSON repeats a field") }
        return .object(fields)
    }

    mutating func elements<Element>(until end: String, _ next: (inout Self) throws -> Element) throws -> [Element] {
        if take(end) { return [] }
        var elements: [Element] = []
        repeat { elements.append(try next(&self)) } while take(",")
        guard take(end) else { throw unexpected() }
        return elements
    }

    mutating func integer() throws -> Int {
        let digits = Bytes(input[position...].prefix { $0 == 0x2d || (0x30...0x39).contains($0) }).text
        guard let value = Int(digits), String(value) == digits else { throw unexpected() }
        position += digits.utf8.count
        return value
    }

    mutating func restOfString() throws -> String {
        var output: Bytes = []
        while position < input.count, input[position] >= 0x20 {
            let byte = input[position]
            position += 1
            if byte == 0x22 {
                guard let text = String(validating: output, as: UTF8.self) else { break }
                return text
            }
            output += byte == 0x5c ? try escape() : [byte]
        }
        throw unexpected()
    }

    mutating func escape() throws -> Bytes {
        let simple: [UInt8: UInt8] = [
            0x22: 0x22, 0x5c: 0x5c, 0x2f: 0x2f, 0x62: 8, 0x66: 12, 0x6e: 10, 0x72: 13, 0x74: 9,
        ]
        if position < input.count, let byte = simple[input[position]] {
            position += 1
            return [byte]
        }
        var value = try codeUnit(after: "u")
        if (0xd800..<0xdc00).contains(value) {
            let low = try codeUnit(after: "\\u")
            guard (0xdc00..<0xe000).contains(low) else { throw unexpected() }
            value = 0x10000 + (value - 0xd800) << 10 + (low - 0xdc00)
        }
        guard let scalar = Unicode.Scalar(value) else { throw unexpected() }
        return Array(String(scalar).utf8)
    }

    mutating func codeUnit(after prefix: String) throws -> UInt32 {
        let digits = Bytes(input[position...].dropFirst(prefix.utf8.count).prefix(4))
        guard input[position...].starts(with: prefix.utf8), let pair = Bytes(hex: digits.text.lowercased()),
            pair.count == 2
        else { throw unexpected() }
        position += prefix.utf8.count + 4
        return UInt32(pair[0]) << 8 | UInt32(pair[1])
    }
}
