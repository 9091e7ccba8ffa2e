import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// A key of a `PagedTable`.
@usableFromInline package protocol PageKey: Hashable, BinaryCodable {
    func withKeyBytes<Result>(_ body: (UnsafeRawBufferPointer) -> Result) -> Result
}

extension PageKey where Self: FixedBytes {
    @inlinable package func withKeyBytes<Result>(_ body: (UnsafeRawBufferPointer) -> Result) -> Result {
        withUnsafeBytes(of: storage, body)
    }
}

extension RandomID: PageKey {}
extension Digest: PageKey {}
extension NotePath: PageKey {
    @inlinable package func withKeyBytes<Result>(_ body: (UnsafeRawBufferPointer) -> Result) -> Result {
        bytes.withUnsafeBytes(body)
    }
}

/// A quick seeded hash that is the same in every run. It spreads keys and notices changes; it is no defence.
@usableFromInline package struct QuickHash {
    @usableFromInline package var value: UInt64

    @inlinable package init(seed: UInt64) { value = seed }

    @inlinable package mutating func mix(_ word: UInt64) {
        value = (value ^ word) &* 0x9e37_79b9_7f4a_7c15
        value = (value ^ (value >> 32)) &* 0xd6e8_feb8_6659_fd93
        value ^= value >> 29
    }

    @inlinable package mutating func mix(_ bytes: UnsafeRawBufferPointer) {
        var offset = 0
        while offset + 8 <= bytes.count {
            mix(UInt64(littleEndian: bytes.loadUnaligned(fromByteOffset: offset, as: UInt64.self)))
            offset += 8
        }
        mix(bytes[offset...].reduce(1) { $0 << 8 | UInt64($1) })
    }

    /// The page of a key that was mixed in.
    @inlinable package var page: Int { Int(value >> 56) }
}

/// A set of page numbers. Tables that share a key type put a key on the same page, so they can be compared by page.
package struct PageSet: Equatable, Sendable, BinaryCodable {
    package static let pageCount: Int = 256
    package static let all: PageSet = PageSet(bits: Bytes(repeating: 0xff, count: pageCount / 8))
    package static let none: PageSet = PageSet(bits: Bytes(repeating: 0, count: pageCount / 8))

    private var bits: Bytes

    private init(bits: Bytes) { self.bits = bits }

    package subscript(page: Int) -> Bool {
        get { bits[page >> 3] & (1 << (page & 7)) != 0 }
        set { bits[page >> 3] = bits[page >> 3] & ~(1 << (page & 7)) | (newValue ? 1 << (page & 7) : 0) }
    }

    mutating func formUnion(_ other: PageSet) { for place in bits.indices { bits[place] |= other.bits[place] } }

    package mutating func formIntersection(_ first: PageSet, or second: PageSet) {
        for place in bits.indices { bits[place] &= first.bits[place] | second.bits[place] }
    }

    package var pages: [Int] {
        var pages: [Int] = []
        for place in bits.indices where bits[place] != 0 {
            for page in place * 8..<place * 8 + 8 where self[page] { pages.append(page) }
        }
        return pages
    }

    package init(from reader: inout ByteReader) throws { bits = try reader.fixed(Self.pageCount / 8) }

    package func write(to writer: inout ByteWriter) { writer.fixed(bits) }
}
