import Dispatch
import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport
import Synchronization

/// Uploads drafts while later ones are still being sealed.
///
/// Nothing depends on what goes up: a push asks which blobs the relay lacks, and unnamed ones expire.
package final class EarlyUpload {
    /// Below this, a second connection costs more than it saves.
    private static let minimum: Int = 8 << 20

    private let link: RelayLink
    private let store: Store
    private let finished: DispatchGroup = DispatchGroup()
    private var senders: [DraftSender] = []

    init(link: RelayLink, store: Store) {
        self.link = link
        self.store = store
    }

    /// Runs `body`, and then waits for the requests that are still under way. By then `body` has let go of its locks.
    package func finishing<Value>(after body: () throws -> Value) rethrows -> Value {
        var isWanted = false
        defer {
            let senders = exchange(&senders, with: [])
            func cancel() { for sender in senders { sender.cancel() } }
            if isWanted, !senders.isEmpty {
                try? store.errand.cancellation.whileWaiting(wake: cancel) { finished.wait() }
            }
            cancel()
            finished.wait()
        }
        let value = try body()
        isWanted = true
        return value
    }

    /// Inside `finishing`, runs `seal`, which stores about `size` bytes of drafts and may use the database only through
    /// the `ContentStore`.
    package func sending(size: Int, whileSealing seal: () throws -> Void) throws {
        guard size >= Self.minimum, store.isConnected, store.environment.workers > 1, !store.log.isRevoked,
            !store.log.isReadOnly, store.health.relayFault == nil,
            store.coverage.applied == store.log.chain.head.sequence, try store.index.isAllSent
        else { return try seal() }
        let sender = DraftSender(client: try link.newClient(), contents: store.contents, chain: store.log.chain)
        senders.append(sender)
        DispatchQueue(label: "notewrap.upload").async(group: finished) { try? sender.run() }
        store.contents.draftObserver = sender.add
        let sealed = Result(catching: seal)
        store.contents.draftObserver = nil
        try sender.stop()
        try sealed.get()
    }
}

/// The thread of an early upload.
private final class DraftSender: @unchecked Sendable {
    private enum Phase { case asking, sending, stopped }

    private let client: RelayClient
    private let contents: ContentStore
    private let chain: Chain
    private let waiting: Mutex<[Digest]> = Mutex([])
    private let stopped: DispatchSemaphore = DispatchSemaphore(value: 0)
    /// The database is used only with this held, and never once it is `stopped`.
    private let phase: Mutex<Phase> = Mutex(.asking)
    /// Set if a commit failed. Memory is then ahead of the disk, so the operation must not go on to commit the rest.
    private var storeError: (any Error)?

    init(client: RelayClient, contents: ContentStore, chain: Chain) {
        self.client = client
        self.contents = contents
        self.chain = chain
    }

    func add(_ draft: BlobReference) {
        // The push seals the others again.
        guard draft.epoch == chain.keyring.epoch, draft.size >= Piece.smallestChunk else { return }
        waiting.withLock { $0.append(draft.hash) }
    }

    /// A request that is cut off goes on draining from the system's buffers, and holds up the push on a slow link. So
    /// those under way may finish.
    func stop() throws {
        if phase.withLock({ exchange(&$0, with: .stopped) }) != .sending { cancel() }
        stopped.signal()
        if let storeError { throw storeError }
    }

    func cancel() { client.cancellation.cancel() }

    func run() throws {
        // Any news, or a fork, may be a revocation that retires the drafts' key.
        let page = try client.readLog(
            LogRequest(
                from: chain.head.sequence + 1, bodiesFrom: ByteReader.largestNumber, slotsHeld: chain.keyringEntry.hash,
                waitSeconds: 0))
        guard page.vault == chain.vault, page.head == chain.head, !client.isFormerMember else { return }
        phase.withLock { if $0 == .asking { $0 = .sending } }
        var due = DispatchTime.now()
        while stopped.wait(timeout: max(due, .now() + .milliseconds(20))) == .timedOut {
            let drafts = waiting.withLock { exchange(&$0, with: []) }
            guard !drafts.isEmpty else { continue }
            // An interrupted run then leaves drafts that the next one uses, and not blobs that only fill the quota.
            // The workers wait meanwhile, so it gets a twentieth of the time at most.
            let cost = try ContinuousClock().measure(storeLocations)
            due = .now() + cost / .seconds(1) * 20
            try client.upload(drafts, while: { phase.withLock { $0 == .sending } }, load: load)
        }
    }

    private func load(_ hash: Digest) throws -> Bytes {
        guard let blob = try phase.withLock({ $0 == .sending ? try contents.sealedBlob(hash) : nil }) else {
            throw CancellationError()
        }
        return blob
    }

    private func storeLocations() throws {
        try phase.withLock { phase in
            do {
                if phase == .sending { try contents.storeLocations() }
            } catch {
                storeError = error
                throw error
            }
        }
    }
}
