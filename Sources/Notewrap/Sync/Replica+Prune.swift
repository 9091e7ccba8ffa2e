import FoundationEssentials
import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Dropping old history, on a credential's word.
extension Replica {
    /// Proposes to cut the oldest uploads, up to the first that is younger than `age` milliseconds. Nil if that is none.
    package func planPrune(keeping age: Int64) throws -> PrunePlan? {
        try pull(replayingAll: !hasWholeHistory)
        let (now, earlier) = (environment.clock.now, state.prune?.cut ?? 0)
        var (count, isStopped) = (0, false)
        var plan: PrunePlan?
        try replay(after: earlier, through: state.applied) { header, _, time in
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
    package func prune(through cut: Int, by credential: MemberKeys) throws {
        // The checkpoint must rest on no other device's word.
        try pull(replayingAll: true)
        guard cut > state.prune?.cut ?? 0 else { return }
        guard cut <= state.applied else {
            throw VaultError(.notFound, "There is no revision \(cut). The latest is \(state.applied).")
        }
        // The relay lets a credential go over the quota.
        defer { connection = nil }
        _ = try client().logIn(asOneOf: [credential])
        // The checkpoints that bridge the relay's holes stay only if this device needs them too.
        if try !log.items(of: .checkpoint).isEmpty { try fillHoles() }

        var prepared: (manifest: Digest, epoch: Int, body: ChangeBody)?
        try racing {
            try pull()
            guard cut > state.prune?.cut ?? 0 else { return true }
            guard state.chain.activeMember(credential.key) != nil else {
                throw VaultError.credentialRefused(credential)
            }
            if let lost = state.gaps.first(where: { $0.hides(cut) })?.end {
                throw VaultError(
                    .invalidInput, "Revision \(cut) is lost from the relay. The next that is left is \(lost).")
            }
            let needed = try blobsNeeded(after: cut)
            var manifest = try checkpointManifest(of: knownSnapshot(at: cut)) { blob, used in
                !needed.contains(blob.hash) && (used * 5 < blob.size * 4 || blob.size < Self.inlineLimit)
            }
            // A device that is still on a lost branch must learn that it has been dealt with, or its repair would bring
            // back members that were removed there.
            var abandoned: Set<Digest> = []
            try replay(through: cut) { _, earlier, _ in abandoned.formUnion(earlier.abandoned) }
            manifest.abandoned = abandoned.sorted()
            let blobs = try announceBlobs(of: manifest)
            // After a lost race the long list is on the relay already, so that a slow device gets its turn.
            let (hash, epoch) = (Digest(of: manifest.encoded), state.chain.keyring.epoch)
            let body =
                try prepared.flatMap { $0.manifest == hash && $0.epoch == epoch ? $0.body : nil }
                ?? body(of: manifest, data: [], advice: "Move some notes out of the vault.")
            prepared = (hash, epoch, body)

            let checkpoint = try checkpointEntry(body, revision: cut, blobs: blobs)
            let kept = needed.union(Self.blobs(citedBy: manifest) + checkpoint.header.blobs)
            try submit([checkpoint, pruneEntry(after: checkpoint, cut: cut, keeping: kept, by: credential)])
            return true
        }
        try dropLeftovers()
    }

    /// Takes what the prunes in the log do not keep out of the vault. The caller rebuilds the index.
    func takeInPrunes() throws {
        // This cannot be undone, so what came before must not have to be done again.
        try commit()
        let unapplied = try Set(log.namedBlobs(after: state.applied))
            .subtracting(log.namedBlobs(through: state.applied))
        for item in try log.items(of: .prune, from: (state.prune?.sequence ?? 0) + 1) {
            let prune = try Prune(decoding: item.entry.body ?? [])
            try requireBlobs(prune.keepLists)
            if let kept = try prune.keptBlobs(load: log.blob) {
                try log.unnameBlobs(before: item.sequence, keeping: kept)
            }
        }
        try dropUnused(unapplied.sorted())
        (state.prune, state.holdsPruned) = (state.chain.prune, state.chain.prune != nil)
    }

    /// Deletes drafts and pruned history, unless unsent changes or the folder's bases may still need them.
    func dropLeftovers() throws {
        var hasPruned = false
        try commit(durable: false) {
            guard state.folder == nil || state.unmirrored == .none else { return }
            let isAllSent = try index.outbox.usedPages() == .none
            guard isAllSent, state.holdsPruned, let prune = state.prune, prune == state.chain.prune else {
                if isAllSent || state.inFlight.isEmpty { try sweeper.sweep() }
                return
            }
            try recordLocations(through: state.applied)
            try log.dropPruned(by: prune)
            try contents.dropLocations(prunedBy: prune)
            state.holdsPruned = false
            hasPruned = true
        }
        try hasPruned ? store.database.shrink() : sweeper.shrinkIfWorthIt()
    }

    /// Deletes those of the blobs that were pruned before this device had any use for them. They may be what fills its
    /// disk, and keeps it from getting any further.
    private func dropUnused(_ blobs: [Digest]) throws {
        let pruned = try blobs.filter { try log.blobSize($0) != nil && log.entry(naming: $0) == nil }
        guard !pruned.isEmpty else { return }
        let used = try contents.locatedBlobs()
        try log.removeBlobs(pruned.filter { !used.contains($0) })
        contents.forget()
        try sweeper.shrinkIfWorthIt()
    }

    /// The blobs of the changes that stay and of the checkpoints that bridge gaps among them; and the lists of earlier prunes, by which devices catch up.
    private func blobsNeeded(after cut: Int) throws -> Set<Digest> {
        var needed = Set(try log.items(of: .prune).flatMap(\.entry.header.blobs))
        try log.forEach(after: cut, through: state.applied) { item in
            let isBridge = state.gaps.contains { $0.checkpoint == item.sequence && $0.end > cut }
            guard item.entry.header.kind == .change || isBridge else { return }
            needed.formUnion(item.entry.header.blobs)
            let isSkipped =
                state.rejected.contains(item.sequence)
                || state.gaps.contains { $0.start < item.sequence && item.sequence <= $0.end }
            guard isBridge || !isSkipped else { return }
            let statement = try statement(of: item)
            needed.formUnion(Self.blobs(citedBy: statement.manifest) + statement.manifestBlobs)
        }
        return needed
    }

    private static func blobs(citedBy manifest: Manifest) -> [Digest] {
        manifest.changes.flatMap { $0.contents.flatMap { $0.pieces.compactMap(\.container.blob?.hash) } }
    }

    private func pruneEntry(after checkpoint: Entry, cut: Int, keeping kept: Set<Digest>, by credential: MemberKeys)
        throws -> Entry
    {
        var chain = state.chain
        try chain.append(checkpoint)
        let lists = try Prune.lists(keeping: kept).map { list in
            try log.addBlob(list, hash: Digest(of: list), isDraft: log.entry(naming: Digest(of: list)) == nil)
            return Digest(of: list)
        }
        return try Entry(
            .prune, after: chain, writeID: environment.random.value(), body: Prune(cut: cut, keepLists: lists).encoded,
            blobs: lists, signer: credential.signing)
    }
}
