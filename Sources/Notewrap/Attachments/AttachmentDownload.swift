import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport
import NotewrapSystem
import Synchronization

/// How an attachment's download ended.
package enum FetchOutcome: Equatable {
    case fetched
    /// The relay lacks a blob of it, or has altered one.
    case missing
    /// Its writer sealed the wrong bytes.
    case damaged
    /// The vault does not have it.
    case unplaced
    /// It could not be written here.
    case failed(reason: String)
}

/// Where the bytes of attachments go, and what may spare their download.
package struct AttachmentSink {
    package typealias Append = (ArraySlice<UInt8>) throws -> Void
    /// Gives a chunk's checked bytes, on any thread. It has the offset in the whole.
    package typealias Lender = (_ chunk: Content, _ offset: Int) -> Bytes?

    /// Calls `fill`, which hands over the chunks in order, and keeps nothing of them if that throws.
    package var take: (Content, _ fill: (Append) throws -> Void) throws -> Void = { _, fill in try fill { _ in } }
    /// Is asked before the download begins.
    package var lender: (Content) throws -> Lender? = { _ in nil }
    /// Stores the blobs in the database.
    var keepsBlobs: Bool = false
    /// Takes nothing from the database, and hears of each blob that the relay gave.
    var auditor: ((Digest) -> Void)?

    package init() {}
}

/// Streams attachments from the relay. One thread downloads the next blobs, while this one opens, checks and hands over
/// the last.
final class AttachmentDownload {
    private struct Slot {
        let job: Int
        let piece: Piece
        let offset: Int
    }

    private struct Window {
        var lent: [Int: Bytes] = [:]
        var blobs: [Digest: Bytes] = [:]
    }

    private struct Stop: Error {
        let outcome: FetchOutcome
    }

    private static let windowBytes: Int = 8 << 20
    /// Whatever a reference says of its blob's size, it counts for this.
    private static let leastCost: Int = 256 << 10

    private let client: RelayClient
    private let contents: ContentStore
    private let environment: Environment
    private let sink: AttachmentSink
    private let jobs: [StoredContent]
    private let lenders: [AttachmentSink.Lender?]
    private let windows: [[Slot]]
    /// The jobs before this one have ended, so their blobs are no longer wanted.
    private let current: Atomic<Int> = Atomic(0)
    private var windowsTaken: Int = 0
    private var ready: ArraySlice<(job: Int, piece: Piece?, bytes: Result<ArraySlice<UInt8>, Stop>)> = []

    init(
        of jobs: [StoredContent], into sink: AttachmentSink, client: RelayClient, contents: ContentStore,
        environment: Environment
    ) throws {
        self.client = client
        self.contents = contents
        self.environment = environment
        self.sink = sink
        self.jobs = jobs
        lenders = try jobs.map { try sink.lender($0.content) }
        var last: Container?
        windows = jobs.enumerated().flatMap { job, stored in
            var offset = 0
            return stored.pieces.map { piece in
                defer { offset += piece.content.size }
                return Slot(job: job, piece: piece, offset: offset)
            }
        }.map { slot in
            let isShared = exchange(&last, with: slot.piece.container) == slot.piece.container
            let blob = isShared ? 0 : max(slot.piece.container.blob?.size ?? 0, Self.leastCost)
            return (slot, max(blob, slot.piece.content.size))
        }.batches(limit: Self.windowBytes, cost: \.1).map { $0.map(\.0) }
    }

    /// The caller commits the places that have been checked.
    func run() throws -> [FetchOutcome] {
        try environment.progress.measuring(.downloading, total: jobs.reduce(0) { $0 + $1.content.size }) {
            try Conveyor.run(count: windows.count, threads: environment.workers > 1 ? 1 : 0, ahead: 1, make: download) {
                conveyor in
                try jobs.indices.map { job in
                    defer { current.store(job + 1, ordering: .relaxed) }
                    do {
                        try sink.take(jobs[job].content) { try hand(job, from: conveyor, to: $0) }
                        environment.observe(.moved(.fetched))
                        return .fetched
                    } catch let stop as Stop {
                        return stop.outcome
                    } catch let error as SystemError {
                        return .failed(reason: error.reason)
                    }
                }
            }
        }
    }

    private func hand(_ job: Int, from conveyor: Conveyor<Window>, to append: AttachmentSink.Append) throws {
        let stored = jobs[job]
        let whole = stored.pieces.count > 1 ? SHA256() : nil
        var remaining = stored.pieces.count
        while remaining > 0 {
            guard let next = ready.popFirst() else {
                guard let window = try conveyor.next() else { throw Stop(outcome: .missing) }
                try open(window)
                continue
            }
            guard next.job == job else { continue }
            let bytes = try next.bytes.get()
            if let piece = next.piece { try contents.noteChecked([piece]) }
            try environment.share(whole == nil ? 1 : 2) { next in
                while let task = next() { if task == 0 { try append(bytes) } else { whole?.update(bytes) } }
            }
            environment.progress.advance(by: bytes.count)
            remaining -= 1
        }
        guard let whole else { return }
        guard whole.finish() == stored.content.hash else { throw Stop(outcome: .damaged) }
        try contents.setChunks(stored.pieces.map(\.content), of: stored.content, as: .attachment)
    }

    private func download(_ number: Int) throws -> Window {
        var window = Window()
        var wanted: [Digest] = []
        let reader = PieceReader(contents)
        for (place, slot) in windows[number].enumerated() where slot.job >= current.load(ordering: .relaxed) {
            let own = try sink.auditor == nil ? contents.pieces(of: slot.piece.content, as: .attachment)?.first : nil
            window.lent[place] =
                try own.map { Bytes(try reader.read($0)) } ?? lenders[slot.job]?(slot.piece.content, slot.offset)
            guard window.lent[place] == nil, let hash = slot.piece.container.blob?.hash, window.blobs[hash] == nil,
                !wanted.contains(hash)
            else { continue }
            window.blobs[hash] =
                try sink.auditor == nil ? contents.sealedBlob(hash).flatMap { Digest(of: $0) == hash ? $0 : nil } : nil
            if window.blobs[hash] == nil { wanted.append(hash) }
        }
        guard !wanted.isEmpty else { return window }
        if sink.keepsBlobs || sink.auditor != nil {
            try client.download(wanted, receive: { window.blobs[$0] = $1 }, damaged: { _ in })
        } else {
            // If a blob opens and its chunks have their hashes, its own hash has nothing to add.
            try client.downloadUnchecked(wanted) { window.blobs[$0] = $1 }
        }
        return window
    }

    private func open(_ window: Window) throws {
        let slots = windows[windowsTaken]
        windowsTaken += 1
        let groups = slots.indices.filter { window.lent[$0] == nil }.grouped { slots[$0].piece.container }
        let opened = try environment.map(
            groups, with: {},
            { group, _ in try open(group.key, in: window, pieces: group.elements.map { slots[$0].piece }) })
        var results = window.lent.mapValues { Result<ArraySlice<UInt8>, Stop>.success($0[...]) }
        for (place, result) in zip(groups.flatMap(\.elements), opened.joined()) { results[place] = result }
        ready =
            slots.enumerated().map { place, slot in
                (
                    slot.job, window.lent[place] == nil ? slot.piece : nil,
                    results[place] ?? .failure(Stop(outcome: .missing))
                )
            }[...]
        for hash in window.blobs.keys { sink.auditor?(hash) }
    }

    private func open(_ container: Container, in window: Window, pieces: [Piece]) throws -> [Result<
        ArraySlice<UInt8>, Stop
    >] {
        func all(_ outcome: FetchOutcome) -> [Result<ArraySlice<UInt8>, Stop>] {
            pieces.map { _ in .failure(Stop(outcome: outcome)) }
        }
        guard let blob = container.blob, let sealed = window.blobs[blob.hash] else { return all(.missing) }
        // Only the blob that the writer named can be the writer's fault.
        lazy var fault: FetchOutcome = Digest(of: sealed) == blob.hash ? .damaged : .missing
        let data: Bytes
        do {
            data = try contents.sealer(epoch: blob.epoch).open(sealed, blob: blob)
            if sink.keepsBlobs, try !contents.has(blob: blob.hash) {
                try contents.receive(sealed, hash: blob.hash, as: .attachment)
            }
        } catch let error where error.blamesWriter {
            return all(fault)
        } catch let error as SystemError {
            return all(.failed(reason: error.reason))
        }
        return pieces.map { piece in
            guard let bytes = try? piece.slice(of: data), bytes.withUnsafeBytes(Digest.init(of:)) == piece.content.hash
            else {
                return .failure(Stop(outcome: fault))
            }
            return .success(bytes)
        }
    }
}
