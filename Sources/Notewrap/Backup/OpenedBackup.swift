import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// A backup's log with its keys, so that the rules by which devices judge entries can judge those in it.
struct OpenedBackup: BlobSource, Supplier {
    let log: ArchivedLog
    /// A prune's list of the blobs that it keeps is lost.
    private(set) var lacksKeepList: Bool = false
    let recentTexts: RecentTexts = RecentTexts()
    /// Where the texts are that the replayed entries have given.
    var texts: [Content: [Piece]] = [:]
    private let sealers: [Sealer]
    private let places: [Int: Int]
    /// The entries that added each blob, in order.
    private var names: [Digest: [Int]] = [:]

    init(_ log: ArchivedLog, by member: MemberKeys) throws {
        self.log = log
        places = Dictionary(log.entries.enumerated().map { ($1.sequence, $0) }) { $1 }
        sealers = try Self.keys(of: log, through: member).enumerated().map {
            Sealer(vault: log.chain.vault, epoch: $0 + 1, key: $1)
        }
        let firstLost = log.entries.enumerated().first { $0 != $1.sequence }?.offset
        for item in log.entries {
            for blob in item.entry.header.blobs { names[blob, default: []].append(item.sequence) }
        }
        if let firstLost {
            // Later entries may cite the blobs that a lost header added.
            for blob in Array(log.archive.objects.keys) + log.archive.rebuildable.keys {
                names[blob] = (names[blob, default: []] + [firstLost]).sorted()
            }
        }
    }

    /// Takes what the prunes do not keep out of the vault.
    mutating func applyPrunes() throws {
        for item in log.items(of: .prune) {
            let prune = try Prune(decoding: item.entry.body ?? [])
            lacksKeepList = !fetchBlobs(prune.keepLists).isEmpty
            guard !lacksKeepList else { return }
            guard let kept = try prune.keptBlobs(load: sealedBlob) else { continue }
            for blob in names.keys where !kept.contains(blob) { names[blob]?.removeAll { $0 < item.sequence } }
        }
    }

    func header(_ sequence: Int) -> Header? { places[sequence].map { log.entries[$0].entry.header } }

    func item(_ sequence: Int) throws -> LogItem? {
        guard var item = places[sequence].map({ log.entries[$0] }) else { return nil }
        if item.entry.header.kind.isSealed {
            item.entry.body = try log.archive.object(item.entry.header.bodyHash).flatMap {
                $0.count <= Limits.body ? $0 : nil
            }
        }
        return item
    }

    func sealedBlob(_ hash: Digest) throws -> Bytes? { try log.archive.object(hash) }

    func entry(naming blob: Digest) -> Int? { names[blob]?.first }

    func sealer(epoch: Int) throws -> Sealer {
        guard sealers.indices.contains(epoch - 1) else { throw FormatError("epoch \(epoch) is unknown") }
        return sealers[epoch - 1]
    }

    func pieces(ofBase text: Content) -> [Piece]? { texts[text] }

    func fetchBodies(after start: Int, through end: Int) {}

    func fetchBlobs(_ blobs: [Digest]) -> [Digest] { blobs.filter { log.archive.size(of: $0) == nil } }

    private static func keys(of log: ArchivedLog, through member: MemberKeys) throws -> [ContentKey] {
        guard let listed = log.chain.activeMember(member.key) else { throw VaultError.credentialRefused(member) }
        do {
            let slot = try log.archive.object(listed.slotHash) ?? []
            let latest = try member.open(slot, keyring: log.chain.keyring, vault: log.chain.vault)
            return try Roster.keys(after: 0, upTo: latest, in: log.items(of: .keyring))
        } catch let error as VaultError where error.code == .relayDamaged {
            throw VaultError(
                .backupDamaged,
                "The backup is damaged: the key that this \(MemberKind(member)) wraps, or a keyring, is lost. No "
                    + "note was written. Try another credential, or another backup.")
        }
    }
}
