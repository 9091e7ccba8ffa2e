import Notewrap
import NotewrapSupport

/// Downloads into the inbox what the folder is waiting for. It holds no lock on the folder.
final class FolderDownloads {
    /// So much waits in the inbox at most, unless it is one file.
    private static let batchBytes: Int = 256 << 20
    private static let batchFiles: Int = 16_384

    /// The notes that the relay could not give.
    private(set) var missing: [NotePath] = []
    private let inbox: Inbox
    private let fetch: AttachmentFetch
    private let contents: ContentStore
    private let errand: Errand
    private var tried: Set<Content> = []
    /// Downloaded in whole or in part, but not in its place yet.
    private var kept: Set<Content> = []
    private var absent: Set<Content> = []

    init(inbox: Inbox, jobs: Jobs) {
        self.inbox = inbox
        fetch = jobs.attachmentFetch
        contents = jobs.store.contents
        errand = jobs.store.errand
    }

    /// - Parameter show: Writes the folder, and says whether nothing in it has changed meanwhile.
    /// - Returns: False if the folder must be scanned again.
    func run(show: () throws -> Bool) throws -> Bool {
        var isSettled = true
        tried = absent
        while let batch = nextBatch() {
            try download(batch)
            if try !show() { isSettled = false }
            let unplaced = try batch.map(\.note.version.content).filter { try !contents.files.has($0) }
            kept.formUnion(unplaced)
            inbox.release(keeping: kept)
        }
        missing = inbox.wishes.filter { absent.contains($0.note.version.content) }.map(\.note.version.path)
        return isSettled
    }

    /// Call after the last round.
    func tidy() throws {
        let wanted = try kept.filter { try !contents.files.has($0) }
        inbox.tidy(
            keeping: errand.report.isFolderBehind
                ? wanted : wanted.intersection(inbox.wishes.map(\.note.version.content)))
    }

    private func nextBatch() -> [Inbox.Wish]? {
        inbox.wishes.filter { !tried.contains($0.note.version.content) }
            .batches(limit: Self.batchBytes) { max($0.note.version.content.size, Self.batchBytes / Self.batchFiles) }
            .first
    }

    private func download(_ batch: [Inbox.Wish]) throws {
        let wishes = Dictionary(batch.map { ($0.note.version.content, $0) }) { first, _ in first }
        tried.formUnion(wishes.keys)
        var sink = AttachmentSink()
        sink.take = { [inbox] content, fill in if let wish = wishes[content] { try inbox.receive(wish, fill: fill) } }
        sink.lender = { [self] in try wishes[$0].flatMap(lender) }
        let outcomes = try fetch.run(batch.map { Want($0.note) }, into: sink)
        for note in batch.map(\.note) {
            switch outcomes[note.version.content] {
            case .missing: absent.insert(note.version.content)
            case .failed(let reason):
                errand.report.fail("\(note.version.path) could not be written: \(reason).")
                errand.report.isFolderBehind = true
            default: break
            }
        }
    }

    /// An edit of a large file keeps most of its chunks, and a download that was cut short has the first ones.
    private func lender(for wish: Inbox.Wish) throws -> AttachmentSink.Lender? {
        guard wish.note.version.content.size > Piece.sizeLimit else { return nil }
        let remains = inbox.remains(of: wish)
        let old = try wish.old.map(contents.files.source)
        var offsets: [Content: Int] = [:]
        var offset = 0
        for chunk in try wish.old.flatMap(contents.chunks(ofAttachment:)) ?? [] {
            offsets[chunk] = offset
            offset += chunk.size
        }
        return { chunk, place in
            remains?.chunk(chunk, at: place) ?? offsets[chunk].flatMap { old?.chunk(chunk, at: $0) }
        }
    }
}
