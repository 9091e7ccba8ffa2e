import Dispatch
import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport
import Synchronization

/// Uploading drafts while later ones are still being sealed.
extension Replica {
    /// Below this, a second connection costs more than it saves.
    private static let earlyUploadMinimum: Int = 8 << 20

    /// Runs `seal`, which stores about `size` bytes of drafts and may use the database only through `contents`.
    ///
    /// Nothing depends on what goes up meanwhile: a push asks which blobs the relay lacks, and unnamed ones expire.
    package func uploadingDrafts<Value>(of size: Int, whileSealing seal: () throws -> Value) throws -> Value {
        guard size >= Self.earlyUploadMinimum, environment.workers > 1, !state.isRevoked, state.relayFault.isEmpty,
            state.applied == state.chain.head.sequence, try index.outbox.usedPages() == .none
        else { return try seal() }
        let upload = try EarlyUpload(self)
        let finished = DispatchGroup()
        DispatchQueue(label: "notewrap.upload").async(group: finished) { try? upload.run() }
        contents.draftObserver = upload.add
        let sealed = Result(catching: seal)
        contents.draftObserver = nil
        upload.stop(lettingFinish: (try? sealed.get()) != nil)
        try? cancellation.whileWaiting(wake: upload.cancel) { finished.wait() }
        upload.cancel()
        finished.wait()
        if let error = upload.storeError { throw error }
        return try sealed.get()
    }
}

private final class EarlyUpload: @unchecked Sendable {
    private enum Phase { case asking, sending, stopped }

    private let client: RelayClient
    private let contents: ContentStore
    private let chain: Chain
    private let waiting: Mutex<[Digest]> = Mutex([])
    private let stopped: DispatchSemaphore = DispatchSemaphore(value: 0)
    private let phase: Mutex<Phase> = Mutex(.asking)
    /// Set if a commit failed. Memory is then ahead of the disk, so the operation must not go on to commit the rest.
    private(set) var storeError: (any Error)?

    init(_ replica: Replica) throws {
        let state = replica.state
        (contents, chain) = (replica.contents, state.chain)
        client = try RelayClient(
            address: state.relay, account: state.account, signer: replica.device.signing, token: state.token,
            environment: replica.environment)
    }

    func add(_ draft: BlobReference) {
        // The push seals the others again.
        guard draft.epoch == chain.keyring.epoch, draft.size >= Piece.smallestChunk else { return }
        waiting.withLock { $0.append(draft.hash) }
    }

    /// A request that is cut off goes on draining from the system's buffers, and holds up the push on a slow link.
    func stop(lettingFinish: Bool) {
        let before = phase.withLock { exchange(&$0, with: .stopped) }
        if before != .sending || !lettingFinish { cancel() }
        stopped.signal()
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
            try client.upload(drafts, while: isSending) {
                guard let blob = try contents.sealedBlob($0) else { throw CancellationError() }
                return blob
            }
        }
    }

    private func isSending() -> Bool { phase.withLock { $0 == .sending } }

    private func storeLocations() throws {
        do {
            try contents.storeLocations()
        } catch {
            storeError = error
            throw error
        }
    }
}
