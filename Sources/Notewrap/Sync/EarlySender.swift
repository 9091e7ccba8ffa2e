import Dispatch
import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport
import Synchronization

/// The thread of an early upload.
final class EarlySender: @unchecked Sendable {
    private enum Phase { case asking, sending, stopped }

    /// Nil if attachments are to wait for the push.
    let chute: ChunkChute?
    private let size: Int
    private let client: RelayClient
    private let contents: ContentStore
    private let chain: Chain
    private let waiting: Mutex<[Digest]> = Mutex([])
    private let stopped: DispatchSemaphore = DispatchSemaphore(value: 0)
    /// The database is used only with this held, and never once it is `stopped`.
    private let phase: Mutex<Phase> = Mutex(.asking)
    /// Set if a commit failed. Memory is then ahead of the disk, so the operation must not go on to commit the rest.
    private var storeError: (any Error)?
    private var milestones: UploadMilestones

    /// - Parameter size: About how many bytes there are to send.
    init(client: RelayClient, contents: ContentStore, chain: Chain, chute: ChunkChute?, size: Int) {
        self.client = client
        self.contents = contents
        self.chain = chain
        self.chute = chute
        self.size = size
        milestones = UploadMilestones(clock: contents.environment.clock)
    }

    private var isSending: Bool { phase.withLock { $0 == .sending } }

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
        // Any news, or a fork, may be a revocation that retires the key in use.
        let page = try client.readLog(
            LogRequest(
                from: chain.head.sequence + 1, bodiesFrom: ByteReader.largestNumber, slotsHeld: chain.keyringEntry.hash,
                waitSeconds: 0))
        guard page.vault == chain.vault, page.head == chain.head, !client.isFormerMember else { return }
        // A file that may not fit must not go up in part.
        if let chute, try size <= client.usage().room / 2 { chute.open() }
        phase.withLock { if $0 == .asking { $0 = .sending } }
        var due = DispatchTime.now() + .milliseconds(20)
        while stopped.wait(timeout: chute == nil ? due : .now() + .milliseconds(2)) == .timedOut {
            if .now() >= due { due = try sendDrafts() }
            if chute?.isEmpty == false { try client.upload(from: nextChunk) }
        }
    }

    /// Returns when it is next due.
    private func sendDrafts() throws -> DispatchTime {
        let drafts = waiting.withLock { exchange(&$0, with: []) }
        guard !drafts.isEmpty else { return .now() + .milliseconds(20) }
        // The workers wait meanwhile, so it gets a twentieth of the time at most.
        let cost = try ContinuousClock().measure(storeLocations)
        let due: DispatchTime = .now() + cost / .seconds(1) * 20
        try client.upload(drafts, while: { isSending }, load: load)
        return max(due, .now() + .milliseconds(20))
    }

    private func nextChunk() throws -> Bytes? {
        guard isSending, let blob = chute?.take() else { return nil }
        if milestones.isReached(with: blob.count) { try storeLocations() }
        return blob
    }

    private func load(_ hash: Digest) throws -> Bytes {
        guard let blob = try phase.withLock({ $0 == .sending ? try contents.sealedBlob(hash) : nil }) else {
            throw CancellationError()
        }
        return blob
    }

    /// An interrupted run then leaves blobs that the next one uses, and that do not only fill the quota.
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
