import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// The blobs of one request, on their way in. The large ones are stored first, while no transaction is open.
final class Arrivals {
    let blobs: [Blob]
    private let keeper: BlobKeeper
    private var stored: [Digest: ObjectName] = [:]
    private var named: Set<ObjectName> = []

    init(_ blobs: [ArraySlice<UInt8>], keeper: BlobKeeper) throws {
        guard blobs.allSatisfy({ (1...Limits.blob).contains($0.count) }) else {
            throw Refusal(.tooLarge, "A blob has 1 to \(Limits.blob) bytes.")
        }
        self.blobs = blobs.map(Blob.init(slice:))
        self.keeper = keeper
    }

    /// Each of them once.
    var large: [Blob] { blobs.filter(keeper.belongsOutside).grouped(by: \.hash).compactMap(\.elements.first) }

    func store(_ blobs: [Blob]) throws {
        for (blob, name) in zip(blobs, try keeper.put(blobs)) { stored[blob.hash] = name }
    }

    /// Runs the transaction that calls `add`, and then gives up the objects that it has left without a row.
    func write<Value>(durable: Bool, _ body: (RelayTransaction) throws -> Value) throws -> Value {
        do {
            let value: Value = try keeper.store.write(durable: durable, body)
            keeper.abandon(stored.values.filter { !named.contains($0) }.sorted())
            return value
        } catch let refusal as Refusal {
            // After any other failure, the commit may have happened or be under way.
            keeper.abandon(stored.values.sorted())
            throw refusal
        }
    }

    /// Gives the chosen blobs their rows, and says whether any of them was new.
    @discardableResult
    func add(
        to account: inout Account, at now: Int, in transaction: RelayTransaction,
        where isChosen: (Digest) -> Bool = { _ in true }
    ) throws -> Bool {
        let before: Int = account.used
        for blob in blobs where try isChosen(blob.hash) && !transaction.hasBlob(blob.hash, of: account) {
            // A large one has no object if the account had it a moment ago. It then waits in its row for `BlobSweeper`.
            let location: BlobLocation
            if let name = stored[blob.hash] {
                try keeper.admit(name, in: transaction)
                location = .object(name, size: blob.data.count)
                named.insert(name)
            } else {
                location = .row(Bytes(blob.data))
            }
            try transaction.addBlob(blob.hash, at: location, to: &account, now: now)
        }
        return account.used > before
    }
}
