import NotewrapSupport

/// A dictionary sealed in pages, so that one edit reads and writes only a small part of it.
///
/// Its order differs from device to device: sort before anything depends on it. Getting and setting are inlinable, since
/// other modules would otherwise look types up for every row.
@usableFromInline package final class PagedTable<Key: PageKey, Value: BinaryCodable>: Cached {
    package typealias Row = (key: Key, value: Value)

    @usableFromInline final class Page {
        @usableFromInline var finder: RowFinder = RowFinder()
        @usableFromInline var keys: [Key] = []
        @usableFromInline var values: [Value] = []
        @usableFromInline var isChanged: Bool = false

        /// Nil if it is empty.
        var encoded: Bytes? {
            guard !keys.isEmpty else { return nil }
            return ByteWriter.build { writer in
                writer.number(keys.count)
                keys.withUnsafeBufferPointer { keys in
                    values.withUnsafeBufferPointer { values in
                        for place in keys.indices {
                            writer.value(keys[place])
                            writer.value(values[place])
                        }
                    }
                }
            }
        }

        /// For an empty page.
        func reserve(_ count: Int) {
            finder = RowFinder(capacity: count)
            keys.reserveCapacity(count)
            values.reserveCapacity(count)
        }

        @inlinable func place(of key: Key, _ hash: QuickHash) -> Int? { finder.row(with: hash) { keys[$0] == key } }

        @inlinable func append(_ key: Key, _ value: Value, _ hash: QuickHash) {
            finder.append(hash)
            keys.append(key)
            values.append(value)
        }

        @inlinable func remove(at place: Int) {
            finder.remove(place)
            let (key, value) = (keys.removeLast(), values.removeLast())
            if place < keys.count { (keys[place], values[place]) = (key, value) }
        }
    }

    private static var manyRows: Int { 8192 }

    /// Mixing a key's bytes into this gives its hash.
    @usableFromInline package let seed: QuickHash
    @usableFromInline let pageMask: Int
    @usableFromInline var pages: [Page?] = []
    private unowned let store: LocalStore
    private let kind: RecordKind
    /// The pages that may have to be written.
    private var changed: PageSet = .none
    /// The pages that the database has.
    private var stored: PageSet?

    package init(store: LocalStore, kind: RecordKind) {
        (self.store, self.kind, seed) = (store, kind, QuickHash(seed: store.pageSeed))
        pageMask = kind.pageMask
    }

    @inlinable package func hash(of key: Key) -> QuickHash {
        var hash = seed
        key.withKeyBytes { hash.mix($0) }
        return hash
    }

    @inlinable package func get(_ key: Key) throws -> Value? {
        let hash = hash(of: key)
        let page = try page(hash.page & pageMask)
        guard let place = page.place(of: key, hash) else { return nil }
        return page.values[place]
    }

    @inlinable package func set(_ key: Key, _ value: Value?) throws {
        let hash = hash(of: key)
        let page = try page(hash.page & pageMask)
        switch (page.place(of: key, hash), value) {
        case (let place?, let value?): page.values[place] = value
        case (let place?, nil): page.remove(at: place)
        case (nil, let value?): page.append(key, value, hash)
        case (nil, nil): return
        }
        if !page.isChanged { markChanged(hash.page & pageMask) }
    }

    /// Makes room for so many rows at once, if they are many and the table is empty.
    package func reserve(_ count: Int) throws {
        guard count >= Self.manyRows, try usedPages() == .none else { return }
        let capacity = count / PageSet.pageCount * 9 / 8
        for number in 0..<PageSet.pageCount { try page(number).reserve(capacity) }
    }

    /// The rows as they are now: later changes to the table do not show in them.
    @inlinable package func rows(onPage number: Int) throws -> Zip2Sequence<[Key], [Value]> {
        let page = try page(number)
        return zip(page.keys, page.values)
    }

    /// The pages that may have rows.
    package func usedPages() throws -> PageSet {
        var used = try storedPages()
        for number in changed.pages { used[number] = pages[number]?.keys.isEmpty == false }
        return used
    }

    package func all() throws -> [Row] {
        var rows: [Row] = []
        rows.reserveCapacity(try count())
        try visitRows { rows.append(($0, $1)) }
        return rows
    }

    package func visitRows(_ visit: (Key, Value) throws -> Void) throws {
        for number in try usedPages().pages { for (key, value) in try rows(onPage: number) { try visit(key, value) } }
    }

    package func contains(where isWanted: (Value) -> Bool) throws -> Bool {
        try usedPages().pages.contains { try page($0).values.contains(where: isWanted) }
    }

    package func count() throws -> Int { try usedPages().pages.reduce(0) { try $0 + page($1).keys.count } }

    package func removeAll() throws {
        for number in try usedPages().pages {
            let page = try page(number)
            (page.finder, page.keys, page.values) = (RowFinder(), [], [])
            markChanged(number)
        }
    }

    package var hasChanges: Bool { changed != .none }

    package func flush() throws {
        guard hasChanges else { return }
        let due = try changed.pages.map { (number: $0, page: try page($0)) }.filter {
            try !$0.page.keys.isEmpty || storedPages()[$0.number]
        }
        let isLarge = due.reduce(0) { $0 + $1.page.keys.count } >= Self.manyRows
        func seal(_ place: Int) throws -> Bytes? {
            try due[place].page.encoded.map { try store.seal($0, as: kind, page: due[place].number) }
        }
        try Conveyor.run(count: due.count, threads: isLarge && store.sealsAhead ? 1 : 0, ahead: 16, make: seal) {
            conveyor in
            for (number, page) in due {
                try store.write(kind, page: number, sealed: conveyor.next() ?? nil)
                stored?[number] = !page.keys.isEmpty
            }
        }
        for number in changed.pages { pages[number]?.isChanged = false }
        changed = .none
    }

    package func forget() { (pages, changed, stored) = ([], .none, nil) }

    @inlinable func page(_ number: Int) throws -> Page {
        if number < pages.count, let page = pages[number] { return page }
        return try load(number)
    }

    @usableFromInline func markChanged(_ number: Int) {
        changed[number] = true
        pages[number]?.isChanged = true
    }

    @usableFromInline func load(_ number: Int) throws -> Page {
        if pages.isEmpty { pages = [Page?](repeating: nil, count: PageSet.pageCount) }
        let page = Page()
        if try storedPages()[number], let encoded = try store.read(kind, page: number) {
            var reader = ByteReader(encoded)
            let count = try reader.number(max: encoded.count)
            page.reserve(count)
            for _ in 0..<count {
                let key: Key = try reader.value()
                page.append(key, try reader.value(), hash(of: key))
            }
        }
        pages[number] = page
        return page
    }

    private func storedPages() throws -> PageSet {
        if let stored { return stored }
        var found = PageSet.none
        for number in try store.pages(of: kind) where (0..<PageSet.pageCount).contains(number) { found[number] = true }
        stored = found
        return found
    }
}
