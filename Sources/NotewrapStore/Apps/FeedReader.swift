import NotewrapProtocol
import NotewrapSupport

/// A place in the feed that an app can store.
package struct FeedMark: Equatable, Sendable, BinaryCodable {
    package enum Progress: Equatable, Sendable {
        case whole
        /// Only so many of the batch's steps have been taken.
        case steps(Int)
        /// The notes as they were after the batch are being listed, and so many have been.
        case listed(Int)
    }

    let origin: Origin
    let batch: Int
    let tag: RandomID
    var progress: Progress = .whole

    package func write(to writer: inout ByteWriter) {
        writer.value(origin)
        writer.number(batch)
        writer.value(tag)
        switch progress {
        case .whole: writer.number(0)
        case .steps(let count): writer.number(2 * count + 1)
        case .listed(let count): writer.number(2 * count + 2)
        }
    }
}

extension FeedMark {
    package init(from reader: inout ByteReader) throws {
        self.init(origin: try reader.value(), batch: try reader.number(), tag: try reader.value())
        let code = try reader.number()
        progress = code == 0 ? .whole : code.isMultiple(of: 2) ? .listed(code / 2 - 1) : .steps(code / 2)
    }
}

/// Tells an app what has happened to the notes since a mark.
package struct FeedReader {
    /// One addition, edit, move or deletion, and the place after it.
    package typealias Step = (event: NoteEvent, mark: FeedMark)

    private static let batchesAtOnce: Int = 64

    let shelf: FeedShelf
    let index: NoteIndex
    let origin: Origin

    /// The end of the feed.
    package func now() throws -> FeedMark {
        let last = try shelf.end() - 1
        return FeedMark(origin: origin, batch: last, tag: try shelf.tag(of: last) ?? .zero)
    }

    /// A mark from which every note comes first.
    package func beginning() throws -> FeedMark {
        var mark = try now()
        mark.progress = .listed(0)
        return mark
    }

    /// Refuses a stored mark that is another device's, or from before a prune or a merged fork.
    package func vetted(_ mark: FeedMark?) throws -> FeedMark {
        guard let mark, mark.origin.isSameDevice(as: origin) else {
            throw Self.stale("is from another vault or device")
        }
        guard mark.origin.isSameEra(as: origin) else { throw Self.stale("is from before a prune or a repair") }
        return mark
    }

    /// Some of the steps after the mark, and the place after those. There are none only at the end of the feed.
    package func steps(after mark: FeedMark) throws -> (steps: [Step], end: FeedMark) {
        guard try shelf.tag(of: mark.batch) == mark.tag else { throw Self.gone }
        var place = FeedMark(origin: origin, batch: mark.batch, tag: mark.tag)
        var steps: [Step]
        switch mark.progress {
        case .whole: steps = []
        case .steps(let count):
            steps = Self.steps(Self.events(of: try batch(mark.batch)), to: place, after: count, FeedMark.Progress.steps)
        case .listed(let count):
            steps = Self.steps(try notes(after: mark.batch), to: place, after: count, FeedMark.Progress.listed)
        }
        let end = try shelf.end()
        while place.batch + 1 < end, steps.isEmpty || place.batch < mark.batch + Self.batchesAtOnce {
            let batch = try batch(place.batch + 1)
            place = FeedMark(origin: origin, batch: place.batch + 1, tag: batch.tag)
            steps += Self.steps(Self.events(of: batch), to: place, after: 0, FeedMark.Progress.steps)
        }
        return (steps, place)
    }

    private func batch(_ number: Int) throws -> FeedBatch {
        guard number > 0, let batch = try shelf.batch(number, newsOnly: false) else { throw Self.gone }
        return batch
    }

    /// The notes as they were after that batch, as additions.
    private func notes(after number: Int) throws -> [NoteEvent] {
        var paths: [NoteID: NotePath] = [:]
        try index.notes.visitRows { path, note in if note.version.kind != .folder { paths[note.id] = path } }
        for batch in try shelf.batches(from: number + 1, newsOnly: false).reversed() {
            for event in batch.arrivals + batch.others { paths[event.id] = event.from }
        }
        return paths.map { NoteEvent(id: $0, from: nil, to: $1) }.sorted(byPath: { $0.to ?? .root })
    }

    /// Deletions, moves, additions, then edits. A note that was moved and edited comes once for each.
    private static func events(of batch: FeedBatch) -> [NoteEvent] {
        let all = batch.arrivals + batch.others
        let moved = all.filter { $0.from != nil && $0.to != nil && $0.from != $0.to }
        return all.filter { $0.from != nil && $0.to == nil }
            + moved.map { NoteEvent(id: $0.id, from: $0.from, to: $0.to) }
            + all.filter { $0.from == nil && $0.to != nil }
            + all.filter { $0.isEdited && $0.to != nil }.map {
                NoteEvent(id: $0.id, from: $0.to, to: $0.to, isEdited: true)
            }
    }

    private static func steps(
        _ events: [NoteEvent], to end: FeedMark, after done: Int, _ partial: (Int) -> FeedMark.Progress
    ) -> [Step] {
        events.indices.dropFirst(done).map { place in
            var mark = end
            if place + 1 < events.count { mark.progress = partial(place + 1) }
            return (events[place], mark)
        }
    }

    private static let gone: VaultError = stale("names a place that this device's list of changes no longer has")

    private static func stale(_ reason: String) -> VaultError {
        VaultError(.reloadNeeded, "That cursor \(reason). Start again without one, which lists every note.")
    }
}
