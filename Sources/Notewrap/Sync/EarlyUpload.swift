import Dispatch
import NotewrapSupport

/// Uploads drafts, and attachments' chunks, while later ones are still being read.
///
/// Nothing depends on what goes up: a push asks which blobs the relay lacks, and unnamed ones expire.
package final class EarlyUpload {
    /// Below this, a second connection costs more than it saves.
    private static let minimum: Int = 8 << 20

    private let link: RelayLink
    private let store: Store
    private let finished: DispatchGroup = DispatchGroup()
    private var senders: [EarlySender] = []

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

    /// Inside `finishing`, runs `seal`, which reads about `size` bytes and may use the database only through
    /// the `ContentStore`.
    ///
    /// - Parameter withAttachments: False if the vault may have one of them already, in chunks that this device has not seen.
    package func sending(size: Int, withAttachments: Bool, whileSealing seal: () throws -> Void) throws {
        guard size >= Self.minimum, store.isConnected, store.environment.workers > 1, !store.log.isRevoked,
            !store.log.isReadOnly, store.health.relayFault == nil,
            store.coverage.applied == store.log.chain.head.sequence, try store.index.isAllSent
        else { return try seal() }
        let (contents, chain) = (store.contents, store.log.chain)
        let chute = ChunkChute(
            sealer: try contents.sealer(epoch: chain.keyring.epoch), random: store.environment.random)
        let sender = EarlySender(
            client: try link.newClient(), contents: contents, chain: chain, chute: withAttachments ? chute : nil,
            size: size)
        senders.append(sender)
        DispatchQueue(label: "notewrap.upload").async(group: finished) { try? sender.run() }
        (contents.draftObserver, contents.chute) = (sender.add, sender.chute)
        let sealed = Result(catching: seal)
        (contents.draftObserver, contents.chute) = (nil, nil)
        try sender.stop()
        try sealed.get()
    }
}
