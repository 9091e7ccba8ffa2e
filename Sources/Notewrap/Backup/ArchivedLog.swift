import NotewrapCrypto
import NotewrapKeyStore
import NotewrapProtocol
import NotewrapSQLite
import NotewrapSupport

/// The entries of a backup that verify. It needs no credential.
struct ArchivedLog: Sendable {
    let archive: Archive
    let account: AccountName
    let chain: Chain
    /// In order, without sealed bodies, each with the epoch that is current after it. Lost entries leave gaps.
    let entries: [(entry: Entry, epoch: Int)]
    /// Why the first entry that did not verify was refused.
    let refusal: ChainError?

    init(_ archive: Archive, cancellation: Cancellation) throws {
        let headers = archive.headers.sorted { $0.sequence < $1.sequence }
        let starts = headers.lazy.filter { $0.kind == .genesis }.map { Entry(header: $0, body: []) }
        guard let genesis = starts.first(where: { (try? Chain(genesis: $0)) != nil }) else {
            throw VaultError.backupDamaged("the first entry of its log is lost")
        }
        var chain = try Chain(genesis: genesis)
        var entries = [(entry: genesis, epoch: 0)]
        var refusal: ChainError?
        for header in headers where header.sequence > chain.head.sequence {
            try cancellation.check()
            let entry = Entry(header: header, body: try header.kind.isSealed ? nil : archive.object(header.bodyHash))
            let before = Position(sequence: header.sequence - 1, hash: header.previous)
            var next = try before.sequence == chain.head.sequence ? chain : chain.skipping(to: before)
            do {
                try next.append(entry)
                chain = next
                entries.append((entry, chain.keyring.epoch))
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
        (self.archive, self.account, self.chain) = (archive, account, chain)
        (self.entries, self.refusal) = (entries, refusal)
    }

    var reachesHead: Bool { chain.head == archive.head }

    var isWhole: Bool { reachesHead && entries.count == chain.head.sequence + 1 }

    /// A device that lives in memory and has this log, so that the sync engine's own rules judge what is in it.
    func replica(openedBy keys: MemberKeys) throws -> Replica {
        var environment = Environment()
        // It asks for a relay only to get what the backup lacks.
        environment.connect = { _ in throw Unavailable(entry: 0) }
        let (random, database) = (environment.random, try Database(path: ":memory:", create: true))
        try StoreBinding.prepare(database)
        let key = StorageKey(id: 1, key: SecretKey(random: random))
        let binding = try StoreBinding(provider: "memory", namespace: "backup", key: key, random: random)
        let state = DeviceState(
            relay: RelayAddress(unused: "https://backup.invalid"), account: account, secret: SecretKey(random: random),
            name: "backup", chain: chain)
        state.slots = try chain.keyring.members.compactMap { try archive.object($0.slotHash) }
        let replica = try Replica(
            store: LocalStore(database: database, binding: binding, key: key, random: random),
            environment: environment, first: state, archive: archive)
        try replica.commit {
            for (entry, epoch) in entries { try replica.log.add(LocalLog.Item(entry: entry, epoch: epoch)) }
            try nameOrphans(in: replica.log)
        }
        do {
            try replica.learnKeys(through: keys)
        } catch let error as VaultError where error.code == .relayDamaged {
            throw VaultError(
                .backupDamaged,
                "The backup is damaged: the key that this \(MemberKind(keys.kind)) wraps, or a keyring, is lost. No "
                    + "note was written. Try another credential, or another backup.")
        }
        return replica
    }

    /// Later entries may cite the blobs that a lost header added.
    private func nameOrphans(in log: LocalLog) throws {
        guard let (place, _) = entries.enumerated().first(where: { $0.offset != $0.element.entry.header.sequence })
        else { return }
        var standIn = entries[place].entry.header
        (standIn.sequence, standIn.blobs) = (place, Array(archive.objects.keys) + archive.rebuildable.keys)
        try log.name(blobsOf: standIn)
    }
}
