import NotewrapProtocol
import NotewrapSQLite
import NotewrapSupport

/// Stores the feed's batches, each as the record of its number, and drops the oldest.
struct FeedShelf {
    struct Bounds: BinaryCodable {
        var first: Int = 1
        var unreported: Int = 1
        /// The latest batch with owed news that has been dropped.
        var lastLost: Int = 0
        /// The batches before this one go at `expiry`, once they have been reported.
        var firstUnexpired: Int = 0
        var expiry: Int64 = 0
        /// How many prunes and merged forks this device has taken in.
        var era: Int = 0
        /// The tag of the batch before the first.
        var droppedTag: RandomID = .zero

        func write(to writer: inout ByteWriter) {
            for number in [first, unreported, lastLost, firstUnexpired] { writer.number(number) }
            writer.signed(expiry)
            writer.number(era)
            writer.value(droppedTag)
        }
    }

    private static let batchLimit: Int = 4096
    private static let sizeLimit: Int = 8 << 20
    /// News that no sync has reported stays until there is this much.
    private static let unreportedSizeLimit: Int = 256 << 20
    private static let batchesBetweenTrims: Int = 64

    private unowned let store: LocalStore
    private let kind: RecordKind
    /// Takes the place of batch 0.
    private let record: SealedValue<Bounds>

    init(store: LocalStore, kind: RecordKind) {
        self.store = store
        self.kind = kind
        record = SealedValue(store: store, kind: kind)
    }

    var hasChanges: Bool { record.hasChanges }

    func flush() throws { try record.flush() }

    func forget() { record.forget() }

    func bounds() throws -> Bounds { try record.get() ?? Bounds() }

    func end() throws -> Int {
        let last = try store.database.first(
            "SELECT page FROM records WHERE kind = ? ORDER BY page DESC LIMIT 1", kind.rawValue
        ) { $0.int(0) }
        guard let last, last > 0 else { return try bounds().first }
        guard last < ByteReader.largestNumber else { throw VaultError.stateDamaged("its feed has no end") }
        return last + 1
    }

    func batches(from start: Int, newsOnly: Bool) throws -> [FeedBatch] {
        try sizes(from: start).compactMap { try batch($0.number, newsOnly: newsOnly) }
    }

    /// Returns its number.
    func add(_ batch: FeedBatch) throws -> Int {
        let number = try end()
        if number.isMultiple(of: Self.batchesBetweenTrims) { try trim() }
        var tagged = batch
        tagged.tag = store.random.value()
        try store.write(kind, page: number, tagged.encoded)
        return number
    }

    /// Nil if it is no longer known.
    func tag(of number: Int) throws -> RandomID? {
        let bounds = try bounds()
        guard number >= bounds.first else { return number == bounds.first - 1 ? bounds.droppedTag : nil }
        return try store.read(kind, page: number).flatMap { RandomID(bytes: Bytes($0.prefix(RandomID.byteCount))) }
    }

    func beginEra() throws {
        var bounds = try bounds()
        bounds.era += 1
        record.set(bounds)
    }

    func noteReported(upTo end: Int) throws {
        var bounds = try bounds()
        guard bounds.unreported < end else { return }
        bounds.unreported = end
        record.set(bounds)
    }

    func markTold(_ number: Int) throws {
        guard var batch = try batch(number, newsOnly: false), batch.isOwed else { return }
        batch.isOwed = false
        try store.database.write(durable: false) { try store.write(kind, page: number, batch.encoded) }
    }

    func expireAll(at time: Int64) throws {
        var bounds = try bounds()
        bounds.expiry = time
        bounds.firstUnexpired = try end()
        record.set(bounds)
    }

    func dropExpired(at time: Int64) throws {
        let bounds = try bounds()
        guard bounds.first < bounds.firstUnexpired, bounds.expiry <= time else { return }
        try drop { number, _, _ in number < min(bounds.firstUnexpired, bounds.unreported) }
    }

    private func trim() throws {
        let all = try sizes(from: 1)
        let unreported = try bounds().unreported
        var count = all.count
        var total = all.reduce(0) { $0 + $1.size }
        try drop { number, size, hasNews in
            defer {
                count -= 1
                total -= size
            }
            guard !hasNews || number < unreported else { return total > Self.unreportedSizeLimit }
            return count > Self.batchLimit || total > Self.sizeLimit
        }
    }

    /// Drops the oldest batches, for as long as they pass the test.
    private func drop(while isDropped: (_ number: Int, _ size: Int, _ hasNews: Bool) -> Bool) throws {
        var bounds = try bounds()
        for (number, size) in try sizes(from: 1) {
            let oldest = try batch(number, newsOnly: true)
            let hasNews = oldest.map { $0.isOwed && $0.hasNews } ?? false
            guard isDropped(number, size, hasNews) else { return }
            try store.write(kind, page: number, nil)
            bounds.first = number + 1
            bounds.droppedTag = oldest?.tag ?? .zero
            if hasNews { bounds.lastLost = number }
            record.set(bounds)
        }
    }

    func batch(_ number: Int, newsOnly: Bool) throws -> FeedBatch? {
        try store.read(kind, page: number).map { try FeedBatch(decoding: $0, newsOnly: newsOnly) }
    }

    private func sizes(from start: Int) throws -> [(number: Int, size: Int)] {
        try store.database.all(
            "SELECT page, length(sealed) FROM records WHERE kind = ? AND page BETWEEN ? AND ? ORDER BY page",
            kind.rawValue, max(start, 1), ByteReader.largestNumber - 1
        ) { ($0.int(0), $0.int(1)) }
    }
}

extension FeedShelf.Bounds {
    init(from reader: inout ByteReader) throws {
        self.init(
            first: try reader.number(), unreported: try reader.number(), lastLost: try reader.number(),
            firstUnexpired: try reader.number(), expiry: try reader.signed(), era: try reader.number(),
            droppedTag: try reader.value())
    }
}
