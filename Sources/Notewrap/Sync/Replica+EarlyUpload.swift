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
        guard size >= Self.earlyUploadMinimum, environment.workers > 1, !state.isRevoked else { return try seal() }
        let upload = try EarlyUpload(self)
        let finished = DispatchGroup()
        DispatchQueue(label: "notewrap.upload").async(group: finished) { try? upload.run() }
        contents.draftObserver = upload.add
        defer {
            contents.draftObserver = nil
            upload.stop()
            finished.wait()
        }
        return try seal()
    }
}

private final class EarlyUpload: @unchecked Sendable {
    private let client: RelayClient
    private let contents: ContentStore
    private let chain: Chain
    private let waiting: Mutex<[Digest]> = Mutex([])
    private let news: DispatchSemaphore = DispatchSemaphore(value: 0)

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
        news.signal()
    }

    func stop() {
        client.cancellation.cancel()
        news.signal()
    }

    func run() throws {
        // A keyring entry that this device has yet to see may be a revocation, which retires the drafts' key.
        let page = try client.readLog(
            LogRequest(
                from: chain.head.sequence + 1, bodiesFrom: ByteReader.largestNumber, slotsHeld: chain.keyringEntry.hash,
                waitSeconds: 0))
        guard page.vault == chain.vault, page.head.sequence == chain.head.sequence + page.entries.count,
            page.entries.allSatisfy(\.header.kind.isSealed)
        else { return }
        while true {
            news.wait()
            try client.cancellation.check()
            let drafts = waiting.withLock { exchange(&$0, with: []) }
            try client.upload(drafts) { try contents.sealedBlob($0) ?? [] }
        }
    }
}
