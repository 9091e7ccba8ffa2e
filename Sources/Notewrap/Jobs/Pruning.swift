import FoundationEssentials
import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Drops old history, on a credential's word.
package struct Pruning {
    /// A checkpoint's body, and what it was made for.
    private typealias Prepared = (manifest: Digest, epoch: Int, body: ChangeBody)

    let pull: Pull
    let appender: Appender
    let history: History
    let contents: ContentStore
    let repacker: Repacker
    let attachments: PruneAttachments
    let keeper: AttachmentKeeper
    let housekeeping: Housekeeping
    let environment: Environment

    private var link: RelayLink { pull.link }
    private var log: VerifiedLog { appender.log }

    /// Proposes to cut the oldest uploads, up to the first that is younger than `age` milliseconds. Nil if that is none.
    package func plan(keeping age: Int64) throws -> PrunePlan? {
        try pull.runWithHistory()
        let now = environment.clock.now
        var count = 0
        var isStopped = false
        var plan: PrunePlan?
        try history.replay(after: history.coverage.cut, through: history.coverage.applied) { header, _, time in
            count += 1
            // A date in the future is a wrong clock's, and says nothing.
            guard age == 0 || time <= now else { return }
            guard age == 0 || (!isStopped && time <= now - age) else {
                isStopped = true
                return
            }
            plan = PrunePlan(
                revision: header.sequence, time: Date(milliseconds: time), uploadsDropped: count, uploadsKept: 0)
        }
        guard var plan else { return nil }
        plan.uploadsKept = count - plan.uploadsDropped
        return plan
    }

    /// Makes `cut` the oldest revision, here, on the relay, and on the other devices as they sync.
    package func run(through cut: Int, by credential: MemberKeys) throws {
        // The checkpoint must rest on no other device's word.
        try pull.run(replayingAll: true)
        guard cut > history.coverage.cut else { return }
        guard cut <= history.coverage.applied else {
            throw VaultError(.notFound, "There is no revision \(cut). The latest is \(history.coverage.applied).")
        }
        try link.borrowing {
            // The relay lets a credential go over the quota.
            _ = try link.client().logIn(asOneOf: [credential])
            // The checkpoints that bridge the relay's holes stay only if this device needs them too.
            if try !log.entries.items(of: .checkpoint).isEmpty { try pull.refill.fillHoles() }
            try attachments.check(cut: cut)
            var prepared: Prepared?
            try link.racing {
                try pull.run()
                if cut > history.coverage.cut { try append(cut, by: credential, &prepared) }
                return true
            }
        }
        if try housekeeping.dropLeftovers() { _ = try keeper.fetchLacking() }
    }

    private func append(_ cut: Int, by credential: MemberKeys, _ prepared: inout Prepared?) throws {
        guard log.chain.activeMember(credential.key) != nil else {
            throw VaultError.credentialRefused(credential)
        }
        if let lost = history.coverage.gap(hiding: cut)?.end {
            throw VaultError(
                .invalidInput, "Revision \(cut) is lost from the relay. The next that is left is \(lost).")
        }
        let epoch = log.chain.keyring.epoch
        let needed = try blobsNeeded(after: cut)
        func isWasteful(_ blob: BlobReference, used: Int) -> Bool {
            !needed.contains(blob.hash) && used * 5 < blob.size * 4
        }
        let elsewhere = try attachments.places(at: cut, isWasteful: isWasteful)
        var manifest = try repacker.checkpoint(of: history.knownSnapshot(at: cut), elsewhere: elsewhere, epoch: epoch) {
            blob, used in
            isWasteful(blob, used: used) || (!needed.contains(blob.hash) && blob.size < EntryMaker.inlineLimit)
        }
        // A device that is still on a lost branch must learn that it has been dealt with, or its repair would bring
        // back members that were removed there. One that edits a deleted note must learn that it was private.
        var marks: CarriedMarks = CarriedMarks()
        try history.replay(through: cut) { _, earlier, _ in marks.add(earlier) }
        manifest.abandoned = marks.sorted
        let blobs = try appender.announceBlobs(of: manifest)
        // After a lost race the long list is on the relay already, so that a slow device gets its turn.
        let hash = Digest(of: manifest.encoded)
        let body =
            try prepared.flatMap { $0.manifest == hash && $0.epoch == epoch ? $0.body : nil }
            ?? appender.maker.body(of: manifest, advice: "Move some notes out of the vault.")
        prepared = (hash, epoch, body)

        let checkpoint = try appender.maker.checkpoint(body, revision: cut, blobs: blobs)
        let kept = needed.union(Self.blobs(citedBy: manifest) + checkpoint.header.blobs)
        try appender.submit([checkpoint, pruneEntry(after: checkpoint, cut: cut, keeping: kept, by: credential)])
    }

    /// The blobs of the changes that stay and of the checkpoints that bridge gaps among them; and the lists of earlier prunes, by which devices catch up.
    private func blobsNeeded(after cut: Int) throws -> Set<Digest> {
        var needed = Set(try log.entries.items(of: .prune).flatMap(\.entry.header.blobs))
        try log.entries.forEach(after: cut, through: history.coverage.applied) { item in
            let isBridge = history.coverage.gaps.contains { $0.checkpoint == item.sequence && $0.end > cut }
            guard item.entry.header.kind == .change || isBridge else { return }
            needed.formUnion(item.entry.header.blobs)
            let isSkipped =
                history.coverage.rejected.contains(item.sequence)
                || history.coverage.gaps.contains { $0.start < item.sequence && item.sequence <= $0.end }
            guard isBridge || !isSkipped else { return }
            let statement = try Statement(of: item, in: contents)
            needed.formUnion(Self.blobs(citedBy: statement.manifest) + statement.manifestBlobs.map(\.hash))
        }
        return needed
    }

    private static func blobs(citedBy manifest: Manifest) -> [Digest] {
        manifest.changes.flatMap { $0.contents.flatMap(\.blobs) }
    }

    private func pruneEntry(after checkpoint: Entry, cut: Int, keeping kept: Set<Digest>, by credential: MemberKeys)
        throws -> Entry
    {
        var chain = log.chain
        try chain.append(checkpoint)
        let lists = try Prune.lists(keeping: kept).map { list in
            try log.entries.addBlob(
                list, hash: Digest(of: list), isDraft: log.entries.entry(naming: Digest(of: list)) == nil)
            return Digest(of: list)
        }
        return try Entry(
            .prune, after: chain, writeID: environment.random.value(), body: Prune(cut: cut, keepLists: lists).encoded,
            blobs: lists, signer: credential.signing)
    }
}
