import NotewrapSQLite
import NotewrapSupport
import NotewrapSystem

/// Keeps the last text of a note that was deleted or wiped before that text was sent, so that `restore` can bring it
/// back. History cannot: nothing that its writer deleted is uploaded for that alone.
package struct Wastebasket {
    struct Item: BinaryCodable {
        let time: Int64
        let version: NoteVersion

        func write(to writer: inout ByteWriter) {
            writer.signed(time)
            writer.value(version)
        }
    }

    /// A larger note is there only for as long as its draft is.
    private static let textLimit: Int = 4 << 20
    private static let totalLimit: Int = 32 << 20
    private static let shareOfRoom: Int = 16
    private static let countLimit: Int = 100_000
    private static let keptMilliseconds: Int64 = 30 * 86_400_000

    let items: PagedTable<NoteID, Item>
    let texts: PagedTable<NoteID, Bytes>
    let index: NoteIndex
    let contents: ContentStore
    let database: Database
    let clock: any WallClock

    var isEmpty: Bool { get throws { try items.usedPages() == .none } }

    func add(_ notes: [NoteRecord]) throws {
        guard !notes.isEmpty else { return }
        for note in notes { try items.set(note.id, Item(time: clock.now, version: note.version)) }
        try trim()
        let reader = ContentReader(contents)
        // Deleting files must still free a disk that is nearly full.
        var allowance = try (database.room() ?? .max) / Self.shareOfRoom
        for note in notes {
            let content = note.version.content
            let isKept = try items.get(note.id) != nil && content.size <= min(Self.textLimit, allowance)
            if isKept { allowance -= content.size }
            do {
                try texts.set(note.id, isKept ? reader.bytes(of: content) : nil)
            } catch is Unfetched {
                // An attachment that has left the folder had no other copy.
                try texts.set(note.id, nil)
            }
        }
    }

    /// The notes whose text is still here, oldest first.
    func all() throws -> [(id: NoteID, item: Item)] {
        try items.all().filter { try texts.get($0.key) != nil || contents.pieces(of: $0.value.version.content) != nil }
            .sorted { ($0.value.time, $0.key) < ($1.value.time, $1.key) }.map { ($0.key, $0.value) }
    }

    /// Makes these notes' texts readable from the content store again.
    func takeOut(_ ids: [NoteID]) throws {
        let writer = try contents.makeWriter()
        for id in ids {
            if let text = try texts.get(id) { _ = try writer.add(text) }
            try remove(id)
        }
        try writer.finish()
    }

    func remove(_ id: NoteID) throws {
        guard try items.get(id) != nil else { return }
        try items.set(id, nil)
        try texts.set(id, nil)
    }

    /// Drops what has expired, and the texts of notes that are alive and well again.
    package func tidy(brake: Brake) throws {
        for (id, _) in try items.all()
        where try index.version(of: id) != nil && !index.isUnsent(id) && brake.passed.get(id) == nil {
            try remove(id)
        }
        try trim()
    }

    /// Drops the oldest, down to the limits.
    private func trim() throws {
        var total = 0
        let newestFirst = try items.all().sorted { ($0.value.time, $0.key) > ($1.value.time, $1.key) }
        for (number, (id, item)) in newestFirst.enumerated() {
            if item.version.content.size <= Self.textLimit { total += item.version.content.size }
            if total > Self.totalLimit || number >= Self.countLimit || clock.now - item.time > Self.keptMilliseconds {
                try remove(id)
            }
        }
    }
}

extension Wastebasket.Item {
    init(from reader: inout ByteReader) throws { self.init(time: try reader.signed(), version: try reader.value()) }
}
