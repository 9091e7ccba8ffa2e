import NotewrapSQLite
import NotewrapSupport

/// Every change to the notes, in numbered batches. The index adds to it, and a batch is stored by the commit that it
/// describes, so no job can change a note and keep quiet.
package final class Feed: Cached {
    /// What has happened to one note since the last commit. A first sync makes one for every note, so it is small.
    private struct Touch {
        let id: NoteID
        /// Its place in `formers`, unless the note is new.
        let former: Int?
        var path: NotePath?
        var isChanged: Bool = true
        var isEdited: Bool = false
        var isArrival: Bool = false
    }

    private static let millisecondsForWatches: Int64 = 600_000

    /// False once the operation that is under way has said that it tells its caller itself.
    private var isOwed: Bool = true
    private var touches: [Touch] = []
    private var formers: [NoteVersion] = []
    private var places: [NoteID: Int] = [:]
    private var notices: [Notice] = []
    /// The batches with news that this operation has stored.
    private var own: Set<Int> = []
    private var hasGrown: Bool = false
    let shelf: FeedShelf

    package init(store: LocalStore, kind: RecordKind) { shelf = FeedShelf(store: store, kind: kind) }

    /// The number that the next batch will have.
    package var end: Int { get throws { try shelf.end() } }

    /// The first batch that no sync has reported.
    package var unreported: Int { get throws { try shelf.bounds().unreported } }

    /// Whether this operation has stored something that a watch must tell.
    package var hasMadeNews: Bool { isOwed && !own.isEmpty }

    /// Nil if some of them are no longer kept. Batches start at 1.
    package func batches(from start: Int) throws -> [FeedBatch]? {
        try start < shelf.bounds().first ? nil : shelf.batches(from: start, newsOnly: false)
    }

    /// Whether a sync's report from this batch on would tell anything.
    package func hasNews(from start: Int) throws -> Bool {
        try shelf.batches(from: start, newsOnly: true).contains { $0.isOwed && $0.hasNews }
    }

    /// Adds what is owed from this batch on, and what has not been committed.
    package func news(from start: Int, addedTo report: SyncReport) throws -> SyncReport {
        var whole = report.adding(try shelf.batches(from: start, newsOnly: true).filter(\.isOwed) + [pending])
        if try start <= shelf.bounds().lastLost {
            whole.warn("More has changed than this device keeps a list of. Read the notes again.", about: .news)
        }
        return whole
    }

    /// Adds what this operation has done, committed or not.
    package func ownNews(addedTo report: SyncReport) throws -> SyncReport {
        report.adding(try own.sorted().compactMap { try shelf.batch($0, newsOnly: true) } + [pending])
    }

    /// This operation tells its caller of all that it does, so no sync need do so again. Call it inside a transaction.
    package func noteTold() throws {
        isOwed = false
        for number in own.sorted() { try shelf.markTold(number) }
    }

    /// The caller commits.
    package func noteReported(upTo end: Int) throws { try shelf.noteReported(upTo: end) }

    package func warn(_ message: String) { add(.warning(message)) }

    func add(_ notice: Notice) { notices.append(notice) }

    func begin() {
        isOwed = true
        own = []
    }

    func reserve(forChanges count: Int) {
        guard count > touches.count else { return }
        touches.reserveCapacity(touches.count + count)
        places.reserveCapacity(touches.count + count)
    }

    func noteChange(of id: NoteID, from old: NoteVersion?, to new: NoteVersion?) {
        guard let place = places[id] else {
            // The index takes a note out before it puts another version in, so this is never an edit yet.
            places[id] = touches.count
            touches.append(Touch(id: id, former: old.map { _ in formers.count }, path: Self.path(of: new)))
            if let old { formers.append(old) }
            return
        }
        touches[place].path = Self.path(of: new)
        var former = touches[place].former.map { formers[$0] }
        touches[place].isChanged = !NoteVersion.isSame(former, new)
        if let new { former?.path = new.path }
        touches[place].isEdited = former != nil && new != nil && !NoteVersion.isSame(former, new)
    }

    /// Another device has changed the note, which the index has just taken in.
    func noteArrival(of id: NoteID) { if let place = places[id] { touches[place].isArrival = true } }

    /// A prune must take the names of deleted notes too, but not before every watch has had time to hear the news.
    func notePrune(at time: Int64) throws { try shelf.expireAll(at: time + Self.millisecondsForWatches) }

    /// History has been cut or rewritten, so what apps hold from before is to be read anew.
    func beginEra() throws { try shelf.beginEra() }

    /// Whether a batch has been stored since the last call.
    func takeGrowth() -> Bool { exchange(&hasGrown, with: false) }

    func dropExpired(at time: Int64) throws { try shelf.dropExpired(at: time) }

    package var hasChanges: Bool { !touches.isEmpty || !notices.isEmpty || shelf.hasChanges }

    package func flush() throws {
        if case let batch = pending, batch.hasNews || !batch.others.isEmpty {
            let number = try shelf.add(batch)
            if batch.hasNews { own.insert(number) }
            hasGrown = true
        }
        try shelf.flush()
        dropPending()
    }

    package func forget() {
        shelf.forget()
        dropPending()
    }

    private var pending: FeedBatch {
        var batch = FeedBatch(isOwed: isOwed, notices: notices)
        for touch in touches {
            let event = NoteEvent(
                id: touch.id, from: touch.former.flatMap { Self.path(of: formers[$0]) }, to: touch.path,
                isEdited: touch.isEdited)
            if touch.isArrival {
                batch.arrivals.append(event)
            } else if event.from != nil || event.to != nil, touch.isChanged {
                batch.others.append(event)
            }
        }
        return batch
    }

    private static func path(of version: NoteVersion?) -> NotePath? { version?.kind == .folder ? nil : version?.path }

    private func dropPending() {
        formers = []
        touches = []
        places = [:]
        notices = []
    }
}
