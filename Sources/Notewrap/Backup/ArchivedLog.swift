import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// The entries of a backup that verify. It needs no credential.
struct ArchivedLog: Sendable {
    let archive: Archive
    let account: AccountName
    let chain: Chain
    /// In order, without sealed bodies, each with the epoch that is current after it. Lost entries leave gaps.
    let entries: [LogItem]
    /// Why the first entry that did not verify was refused.
    let refusal: ChainError?

    init(_ archive: Archive, cancellation: Cancellation) throws {
        let headers = archive.headers.sorted { $0.sequence < $1.sequence }
        let starts = headers.lazy.filter { $0.kind == .genesis }.map { Entry(header: $0, body: []) }
        guard let genesis = starts.first(where: { (try? Chain(genesis: $0)) != nil }) else {
            throw VaultError.backupDamaged("the first entry of its log is lost")
        }
        var chain = try Chain(genesis: genesis)
        var entries = [LogItem(entry: genesis, epoch: 0)]
        var refusal: ChainError?
        for header in headers where header.sequence > chain.head.sequence {
            try cancellation.check()
            let entry = Entry(header: header, body: try header.kind.isSealed ? nil : archive.object(header.bodyHash))
            let before = Position(sequence: header.sequence - 1, hash: header.previous)
            var next = try before.sequence == chain.head.sequence ? chain : chain.skipping(to: before)
            do {
                try next.append(entry)
                chain = next
                entries.append(LogItem(entry: entry, epoch: chain.keyring.epoch))
            } catch let error as ChainError {
                refusal = refusal ?? error
            }
        }
        guard chain.keyring.epoch > 0 else {
            throw VaultError.backupDamaged(refusal?.description ?? "its first keyring is lost")
        }
        guard let account = archive.account else {
            throw VaultError(.accountRequired, "The backup is damaged where it names its account, so name that.")
        }
        self.archive = archive
        self.account = account
        self.chain = chain
        self.entries = entries
        self.refusal = refusal
    }

    func items(of kind: Header.Kind) -> [LogItem] { entries.filter { $0.entry.header.kind == kind } }

    var reachesHead: Bool { chain.head == archive.head }

    var isWhole: Bool { reachesHead && entries.count == chain.head.sequence + 1 }
}
