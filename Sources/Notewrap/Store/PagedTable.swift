import NotewrapProtocol
import NotewrapSupport

package protocol PageKey: Hashable, BinaryCodable {
    func withKeyBytes<Result>(_ body: (UnsafeRawBufferPointer) -> Result) -> Result
}

extension PageKey where Self: FixedBytes {
    package func withKeyBytes<Result>(_ body: (UnsafeRawBufferPointer) -> Result) -> Result {
        withUnsafeBytes(of: storage, body)
    }
}

extension RandomID: PageKey {}
extension NotePath: PageKey {
    package func withKeyBytes<Result>(_ body: (UnsafeRawBufferPointer) -> Result) -> Result {
        bytes.withUnsafeBytes(body)
    }
}

/// A quick seeded hash that is the same in every run. It spreads keys and notices changes; it is no defence.
package struct QuickHash {
    package private(set) var value: UInt64

    package init(seed: UInt64) { value = seed }

    package mutating func mix(_ word: UInt64) {
        value = (value ^ word) &* 0x9e37_79b9_7f4a_7c15
        value = (value ^ (value >> 32)) &* 0xd6e8_feb8_6659_fd93
        value ^= value >> 29
    }

    package mutating func mix(_ bytes: UnsafeRawBufferPointer) {
        var offset = 0
        while offset + 8 <= bytes.count {
            mix(UInt64(littleEndian: bytes.loadUnaligned(fromByteOffset: offset, as: UInt64.self)))
            offset += 8
        }
        mix(bytes[offset...].reduce(1) { $0 << 8 | UInt64($1) })
    }

    /// The page of a key that was mixed in.
    package var page: Int { Int(value >> 56) }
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

/// A dictionary sealed in pages, so that one edit reads and writes only a small part of it.
///
/// Its order is that of `Dictionary`, which changes from run to run: sort before anything depends on it.
package final class PagedTable<Key: PageKey, Value: BinaryCodable>: Cached {
    private final class Page {
        var rows: [Key: Value] = [:]
    }

    private unowned let store: LocalStore
    private let kind: RecordKind
    private var pages: [Page?] = []
    private var changed: PageSet = .none
    /// The pages that the database has.
    private var stored: PageSet?

    package init(store: LocalStore, kind: RecordKind) { (self.store, self.kind) = (store, kind) }

    /// Mixing a key's bytes into this gives its hash.
    package var seed: QuickHash { QuickHash(seed: store.pageSeed) }

    package func hash(of key: Key) -> QuickHash {
        var hash = seed
        key.withKeyBytes { hash.mix($0) }
        return hash
    }

    package func get(_ key: Key) throws -> Value? { try load(hash(of: key).page).rows[key] }

    package func set(_ key: Key, _ value: Value?) throws {
        let number = hash(of: key).page
        let page = try load(number)
        if let value {
            page.rows[key] = value
        } else if page.rows.removeValue(forKey: key) == nil {
            return
        }
        changed[number] = true
    }

    package func rows(onPage number: Int) throws -> [Key: Value] { try load(number).rows }

    /// The pages that may have rows.
    package func usedPages() throws -> PageSet {
        var used = try storedPages()
        for number in changed.pages { used[number] = pages[number]?.rows.isEmpty == false }
        return used
    }

    package func all() throws -> [(key: Key, value: Value)] { try usedPages().pages.flatMap { try load($0).rows } }

    package func visitRows(_ visit: (Key, Value) throws -> Void) throws {
        for number in try usedPages().pages { for (key, value) in try load(number).rows { try visit(key, value) } }
    }

    package func removeAll() throws {
        for number in try usedPages().pages {
            try load(number).rows = [:]
            changed[number] = true
        }
    }

    package func flush() throws {
        for number in changed.pages {
            let page = try load(number)
            guard try !page.rows.isEmpty || storedPages()[number] else { continue }
            let encoded = ByteWriter.build { writer in
                writer.number(page.rows.count)
                for (key, value) in page.rows {
                    writer.value(key)
                    writer.value(value)
                }
            }
            try store.write(kind, page: number, page.rows.isEmpty ? nil : encoded)
            stored?[number] = !page.rows.isEmpty
        }
        changed = .none
    }

    package func forget() { (pages, changed, stored) = ([], .none, nil) }

    private func storedPages() throws -> PageSet {
        if let stored { return stored }
        var found = PageSet.none
        for number in try store.pages(of: kind) where (0..<PageSet.pageCount).contains(number) { found[number] = true }
        stored = found
        return found
    }

    private func load(_ number: Int) throws -> Page {
        if pages.isEmpty { pages = [Page?](repeating: nil, count: PageSet.pageCount) }
        if let page = pages[number] { return page }
        let page = Page()
        if try storedPages()[number], let encoded = try store.read(kind, page: number) {
            var reader = ByteReader(encoded)
            let count = try reader.number(max: encoded.count)
            page.rows.reserveCapacity(count)
            for _ in 0..<count { page.rows[try reader.value()] = .some(try reader.value()) }
        }
        pages[number] = page
        return page
    }
}
