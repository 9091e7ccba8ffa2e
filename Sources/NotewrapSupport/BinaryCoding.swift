/// Bytes that are not what their format allows.
@usableFromInline package struct FormatError: Error, Equatable, CustomStringConvertible {
    @usableFromInline package let description: String
    /// They state a later version than this one knows, so they may be sound.
    package private(set) var isNewer: Bool = false

    @usableFromInline package init(_ description: String) { self.description = description }

    /// For a version that is not the `known` one.
    package init(version: Int, of what: String, known: Int) {
        isNewer = version > known
        description = "\(what) has version \(version)" + (isNewer ? ", which needs a newer Notewrap" : "")
    }
}

/// A value with exactly one binary encoding.
///
/// The generic parts here are inlinable, since other modules would otherwise look types up for every field.
@usableFromInline package protocol BinaryCodable {
    init(from reader: inout ByteReader) throws
    func write(to writer: inout ByteWriter)
}

extension BinaryCodable {
    @inlinable package var encoded: Bytes { ByteWriter.build { write(to: &$0) } }

    /// Decodes a value that fills `bytes` exactly.
    @inlinable package init(decoding bytes: Bytes) throws {
        var reader = ByteReader(bytes)
        try self.init(from: &reader)
        try reader.finish()
    }
}

/// Writes the primitives that `docs/formats.md` defines.
@usableFromInline package struct ByteWriter {
    @usableFromInline package private(set) var output: Bytes = []

    @usableFromInline package init() { output.reserveCapacity(256) }

    @inlinable package static func build(_ body: (inout ByteWriter) throws -> Void) rethrows -> Bytes {
        var writer = ByteWriter()
        try body(&writer)
        return writer.output
    }

    package mutating func byte(_ value: UInt8) { output.append(value) }

    @usableFromInline package mutating func flag(_ value: Bool) { output.append(value ? 1 : 0) }

    /// A count, size or position. It must not be negative.
    @usableFromInline package mutating func number(_ value: Int) { varint(UInt64(truncatingIfNeeded: value)) }

    package mutating func signed(_ value: Int64) { varint(UInt64(bitPattern: (value << 1) ^ (value >> 63))) }

    package mutating func varint(_ value: UInt64) {
        var rest = value
        while rest >= 0x80 {
            output.append(UInt8(truncatingIfNeeded: rest) | 0x80)
            rest >>= 7
        }
        output.append(UInt8(truncatingIfNeeded: rest))
    }

    @usableFromInline package mutating func fixed(_ bytes: Bytes) { output.append(contentsOf: bytes) }

    @usableFromInline package mutating func fixed(_ bytes: UnsafeRawBufferPointer) { output.append(contentsOf: bytes) }

    package mutating func bytes(_ bytes: Bytes) {
        number(bytes.count)
        fixed(bytes)
    }

    package mutating func text(_ text: String) { bytes(Array(text.utf8)) }

    @inlinable package mutating func value(_ value: some BinaryCodable) { value.write(to: &self) }

    @inlinable package mutating func optional(_ value: (some BinaryCodable)?) {
        flag(value != nil)
        value?.write(to: &self)
    }

    @inlinable package mutating func list(_ values: [some BinaryCodable]) {
        number(values.count)
        for value in values { value.write(to: &self) }
    }
}

/// Reads what `ByteWriter` wrote, and refuses every other spelling of it.
@usableFromInline package struct ByteReader {
    /// No number is larger, so that sums of decoded numbers cannot overflow.
    @usableFromInline package static let largestNumber: Int = 1 << 53

    @usableFromInline let input: Bytes
    @usableFromInline var position: Int = 0

    @usableFromInline package init(_ input: Bytes) { self.input = input }

    @inlinable package var remaining: Int { input.count - position }

    @usableFromInline package func finish() throws {
        guard remaining == 0 else { throw FormatError("\(remaining) bytes follow the end") }
    }

    @usableFromInline package mutating func byte() throws -> UInt8 {
        guard position < input.count else { throw FormatError("it ends early") }
        position += 1
        return input[position - 1]
    }

    @usableFromInline package mutating func flag() throws -> Bool {
        let value = try byte()
        guard value <= 1 else { throw FormatError("a flag is neither 0 nor 1") }
        return value == 1
    }

    @inlinable package mutating func tag<Tag: RawRepresentable<UInt8>>(_ name: String) throws -> Tag {
        let value = try byte()
        guard let tag = Tag(rawValue: value) else { throw FormatError("\(value) is not a known \(name)") }
        return tag
    }

    package mutating func varint() throws -> UInt64 {
        var value: UInt64 = 0
        var shift: UInt64 = 0
        while true {
            let next = try byte()
            guard shift < 63 || next <= 1, next != 0 || shift == 0 else {
                throw FormatError("a number is not in its shortest form")
            }
            value |= UInt64(next & 0x7f) << shift
            if next < 0x80 { return value }
            shift += 7
        }
    }

    @usableFromInline package mutating func number(max limit: Int = largestNumber) throws -> Int {
        let value = try varint()
        guard value <= UInt64(limit) else { throw FormatError("a count of \(value) is over its limit of \(limit)") }
        return Int(value)
    }

    package mutating func signed() throws -> Int64 {
        let value = try varint()
        return Int64(bitPattern: value >> 1) ^ -Int64(value & 1)
    }

    @inlinable package mutating func withFixed<Result>(
        _ count: Int, _ body: (UnsafeRawBufferPointer) throws -> Result
    ) throws -> Result {
        guard count <= remaining else { throw FormatError("it ends early") }
        let range = position..<position + count
        position += count
        return try input.withUnsafeBytes { try body(UnsafeRawBufferPointer(rebasing: $0[range])) }
    }

    @usableFromInline package mutating func fixed(_ count: Int) throws -> Bytes { try withFixed(count) { Bytes($0) } }

    package mutating func bytes(max limit: Int = largestNumber) throws -> Bytes { try fixed(number(max: limit)) }

    /// As `bytes`, but it shares the input's memory.
    package mutating func slice() throws -> ArraySlice<UInt8> {
        let count = try withFixed(number(), \.count)
        return input[position - count..<position]
    }

    package mutating func text(max limit: Int) throws -> String {
        guard let text = String(validating: try bytes(max: limit), as: UTF8.self) else {
            throw FormatError("a text is not UTF-8")
        }
        return text
    }

    @inlinable package mutating func value<Value: BinaryCodable>() throws -> Value { try Value(from: &self) }

    @inlinable package mutating func optional<Value: BinaryCodable>() throws -> Value? {
        try flag() ? Value(from: &self) : nil
    }

    @inlinable package mutating func list<Value: BinaryCodable>(max limit: Int = largestNumber) throws -> [Value] {
        try list(max: limit) { try Value(from: &$0) }
    }

    @inlinable package mutating func list<Value>(
        max limit: Int = largestNumber, _ element: (inout ByteReader) throws -> Value
    ) throws -> [Value] {
        let count = try number(max: limit)
        var values: [Value] = []
        // The count is only a claim.
        values.reserveCapacity(min(count, max(remaining / 32, 1024)))
        for _ in 0..<count { values.append(try element(&self)) }
        return values
    }
}

extension Array: BinaryCodable where Element == UInt8 {
    @usableFromInline package init(from reader: inout ByteReader) throws { self = try reader.bytes() }

    @usableFromInline package func write(to writer: inout ByteWriter) { writer.bytes(self) }
}

extension Int: BinaryCodable {
    @usableFromInline package init(from reader: inout ByteReader) throws { self = try reader.number() }

    @usableFromInline package func write(to writer: inout ByteWriter) { writer.number(self) }
}
