import Glibc
import NotewrapSupport

/// The names in a directory, end to end in one buffer, so that a scan allocates nothing for each.
package struct Listing: Sendable {
    private struct Item {
        let inode: UInt64
        let start: Int
        let count: Int
    }

    /// Each name is followed by a NUL.
    private var bytes: Bytes = []
    private var items: [Item] = []
    package private(set) var longestName: Int = 0

    package init() {}

    /// Takes what `packed` gave.
    package init(packed: Bytes) {
        bytes = packed
        packed.withUnsafeBytes { packed in
            guard let base = packed.baseAddress else { return }
            var start = 0
            while let end = memchr(base + start, 0, packed.count - start) {
                let count = UnsafeRawPointer(end) - base - start
                if count > 0 { items.append(Item(inode: 0, start: start, count: count)) }
                longestName = max(longestName, count)
                start += count + 1
            }
        }
    }

    /// The names in their order, each followed by a NUL.
    package var packed: Bytes {
        var packed: Bytes = []
        packed.reserveCapacity(bytes.count)
        for item in items { packed += bytes[item.start...item.start + item.count] }
        return packed
    }

    package var count: Int { items.count }

    package var names: [Bytes] { items.indices.map { Bytes(self[$0]) } }

    package func contains(_ name: Bytes) -> Bool {
        items.contains { $0.count == name.count && bytes[$0.start..<$0.start + $0.count].elementsEqual(name) }
    }

    package subscript(number: Int) -> ArraySlice<UInt8> {
        bytes[items[number].start..<items[number].start + items[number].count]
    }

    package mutating func add(_ name: UnsafeRawBufferPointer, inode: UInt64) {
        items.append(Item(inode: inode, start: bytes.count, count: name.count))
        bytes.append(contentsOf: name)
        bytes.append(0)
        longestName = max(longestName, name.count)
    }

    /// Files that were made together are near each other, on disk and in the kernel's caches.
    mutating func sortByInode() { items.sort { $0.inode < $1.inode } }

    /// Visits these names where they lie. A NUL follows each.
    package func forEach(in numbers: Range<Int>, _ visit: (Int, UnsafeRawBufferPointer) -> Void) {
        bytes.withUnsafeBytes { bytes in
            for number in numbers {
                let item = items[number]
                visit(number, UnsafeRawBufferPointer(rebasing: bytes[item.start..<item.start + item.count]))
            }
        }
    }
}
