import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Goes over to the relay's side of a fork, in one transaction: it gives up this device's entries after the fork, takes
/// the relay's, and turns the difference into unsent edits.
package struct ForkMerge {
    /// The entries that a merge adds to the relay's side.
    package struct Additions {
        package fileprivate(set) var keyring: SignedKeyring?
        /// Tells later repairs whom not to bring over from the lost branch. It cannot wait for the next upload, since
        /// another device may repair before that.
        package fileprivate(set) var notice: Entry?
        /// The relay has refused a notice for lack of quota.
        package var isAccountFull: Bool = false

        package init() {}

        package var entries: [Entry] { [keyring?.entry, notice].compactMap { $0 } }
    }

    /// The merge has been undone. Run it again with these, once the relay has them.
    package struct Unsent: Error, @unchecked Sendable {
        package let additions: Additions
    }

    /// What this device's side was.
    private struct OwnSide {
        let notes: [NoteRecord]
        let unsent: [Edit]
        let seats: [Roster.Seat]
        var members: Branch
        var overlap: Overlap
        var abandoned: [Digest]
    }

    /// So many fit in one entry.
    private static let marksInNotice: Int = 500

    let applier: LogApplier
    let history: History
    let repacker: Repacker
    let editor: KeyringEditor
    let maker: EntryMaker
    let deviceName: String

    private var log: VerifiedLog { applier.log }
    private var index: NoteIndex { applier.reconciler.index }
    private var applied: Int { history.coverage.applied }

    /// - Parameter sent: What an earlier run threw, or nothing.
    /// - Throws: `Unsent` if the relay must get entries first.
    package func run(
        from fork: Chain, onto branch: RelayBranch, credential: MemberKeys?, supplier: any Supplier, sent: Additions
    ) throws {
        try applier.transaction.atomically {
            var additions = sent
            try merge(from: fork, onto: branch, credential: credential, supplier: supplier, &additions)
            try announceRemovals(supplier, &additions)
            guard additions.entries.count == sent.entries.count else { throw Unsent(additions: additions) }
        }
    }

    private func merge(
        from fork: Chain, onto branch: RelayBranch, credential: MemberKeys?, supplier: any Supplier,
        _ additions: inout Additions
    ) throws {
        let shared = min(fork.head.sequence, applied)
        let isReadOnly = log.isReadOnly
        var mine = try ownSide(since: fork, shared: shared)
        var base = try history.knownSnapshot(at: shared)
        let isBaseKnown = history.coverage.gap(hiding: shared) == nil

        try rewind(to: fork, shared: shared, keepingBlobs: Set(branch.blobs))
        try log.accept(branch.entries, slots: branch.slots)
        guard !log.isRevoked else { throw VaultError.revoked }
        let judgement = ForkJudgement(mine: mine.members, theirs: try members(since: fork).branch)
        let isListed = log.chain.activeMember(log.device.key) != nil
        guard let opener = isListed ? log.device : credential else { throw VaultError.keyringsDiffer }
        guard log.chain.activeMember(opener.key) != nil else { throw VaultError.strangerToRelay }
        try log.learnKeys(through: opener)
        if !isBaseKnown {
            try applier.apply(from: supplier, through: shared, replayingAll: applied == 0)
            if applied == shared { base = try index.versions() }
        }
        try applier.apply(from: supplier, replayingAll: applied == 0, forgiving: true)
        // A mark only withholds an enrolment, so it counts even if its writer has since been removed.
        var marks: Set<Digest> = []
        try history.replay(after: fork.head.sequence, through: applied) { header, manifest, _ in
            mine.overlap.add(manifest, in: header, isTrusted: !judgement.excluded.contains(header.writer))
            if !judgement.suspects.contains(header.writer) { marks.formUnion(manifest.abandoned) }
        }

        let newcomers = judgement.newcomers(among: mine.seats, broughtOver: mine.overlap.entries, marks: marks)
        if !isListed || judgement.needsNewKey || !newcomers.welcome.isEmpty {
            let keyring =
                try additions.keyring
                ?? keyring(by: credential, judgement, welcoming: newcomers.welcome, isReadOnly: isReadOnly)
            additions.keyring = keyring
            try editor.accept(keyring)
        }
        for seat in newcomers.barred {
            applier.reconciler.feed.warn(
                "The \(MemberInfo(seat).title) was not brought over: another repair says that it, or whoever enrolled "
                    + "it, was removed. If you trust it, add it again.")
        }

        try advance(&base, by: mine.overlap)
        let edits = try edits(of: mine, from: base, shared: shared)
        log.sending.owe(abandoned: Set(mine.abandoned).subtracting(mine.overlap.entries).sorted())
        try applier.apply(from: supplier, withdrawn: edits)
        try excuseLacking(among: mine.notes)
        applier.news.banish(mine.members.removed)
        try applier.reconciler.feed.beginEra()
    }

    /// That a change has come over does not show that its private flag has, so a flag that is not there is set again.
    private func advance(_ base: inout [NoteID: NoteVersion], by overlap: Overlap) throws {
        let atFork = base
        overlap.advance(&base)
        for (id, version) in base where version.isPrivate && atFork[id]?.isPrivate != true {
            if try index.version(of: id)?.isPrivate == false { base[id]?.isPrivate = false }
        }
    }

    /// An attachment that this device never fetched from the branch is brought over with no place, for a device that has
    /// it to supply. Leaving it out would lose it, since that device will take the branch as dealt with.
    private func excuseLacking(among notes: [NoteRecord]) throws {
        let contents = history.contents
        let own = Set(notes.map(\.version.content))
        for case let content? in try index.unsentEdits().map(\.new?.content)
        where try own.contains(content) && !contents.isAtHand(content) {
            try contents.locations(of: .attachment) { table in
                if try table.rows.get(content) == nil || content.size > Piece.sizeLimit {
                    try table.rows.set(content, .piece(.nowhere, offset: 0))
                }
            }
        }
    }

    private func ownSide(since fork: Chain, shared: Int) throws -> OwnSide {
        let (members, keyrings) = try members(since: fork)
        var side = OwnSide(
            notes: try index.all(), unsent: try index.unsentEdits(), seats: try editor.rosters.latest().seats,
            members: members, overlap: Overlap(device: log.device.key), abandoned: log.sending.abandoned + keyrings)
        side.members.recall(removalOf: applier.news.banished)
        try history.replay(after: shared, through: applied) { header, manifest, _ in
            side.overlap.addOwn(manifest, in: header, entry: try log.entries.hash(at: header.sequence) ?? .zero)
            side.abandoned += manifest.abandoned
        }
        try log.entries.forEach(after: shared, through: applied) { item in
            if item.entry.header.kind == .change || history.coverage.gaps.contains(where: { $0.end == item.sequence }) {
                side.abandoned.append(item.entry.header.hash)
            }
        }
        return side
    }

    private func members(since fork: Chain) throws -> (branch: Branch, entries: [Digest]) {
        var branch = Branch(from: fork.keyring)
        let entries = try log.entries.items(of: .keyring, from: fork.head.sequence + 1).map(\.entry)
        for entry in entries { branch.add(entry.header, try KeyringBody(decoding: entry.body ?? []).keyring) }
        return (branch, entries.map(\.header.hash))
    }

    /// Puts the log and the index back to the fork. Contents that only the branch held become drafts under this
    /// device's own key, since the branch's epochs mean something else on the other side.
    private func rewind(to fork: Chain, shared: Int, keepingBlobs kept: Set<Digest>) throws {
        let last = fork.head.sequence
        // What came from a checkpoint on the branch must be read again from the relay.
        let revision = min(shared, history.coverage.gaps.first { $0.checkpoint > last }?.start ?? shared)
        let notes = try history.knownSnapshot(at: revision)
        try applier.recorder.recordAgain(through: revision)
        func isStranded(_ container: Container) throws -> Bool {
            if case .entry(let sequence) = container.holder { return sequence > last }
            return try container.holder.blob.map { blob in
                try log.entries.entry(naming: blob.hash).map { $0 > last } ?? (blob.epoch > fork.keyring.epoch)
            } ?? false
        }
        for kind in ContentKind.allCases {
            let stranded = try history.contents.allPieces(of: kind).grouped(by: \.container).filter {
                try isStranded($0.key)
            }
            try repacker.move(stranded.map(\.elements), as: kind, toEpoch: 0)
        }
        try history.contents.locations(of: .attachment) { table in
            try table.remove { _, location in
                if case .piece(let container, _) = location { try isStranded(container) } else { false }
            }
        }
        if log.chain.prune != fork.prune { applier.coverage.value.take(nil) }
        try log.rewind(to: fork, keepingBlobs: kept)
        history.contents.forget()
        try index.reset(to: notes)
        try index.outbox.removeAll()
        applier.coverage.value.rewind(to: revision)
        applier.news.rewind(to: fork)
    }

    private func keyring(
        by credential: MemberKeys?, _ judgement: ForkJudgement, welcoming newcomers: [Roster.Seat], isReadOnly: Bool
    ) throws -> SignedKeyring {
        guard let credential else { throw VaultError.keyringsDiffer }
        guard judgement.trusts(credential: credential.key) else { throw VaultError.strangerToRelay }
        let roster = try editor.next(by: credential, rotating: true) { roster in
            roster.seats.removeAll { judgement.excluded.contains($0.key) && $0.key != log.device.key }
            roster.seats += newcomers.filter { roster[$0.key] == nil }
            try roster.add(log.device, label: deviceName, time: maker.environment.clock.now, isReadOnly: isReadOnly)
        }
        return try editor.sign(roster, by: credential, present: [log.device])
    }

    private func edits(of mine: OwnSide, from base: [NoteID: NoteVersion], shared: Int) throws -> Withdrawn {
        var edits = Withdrawn(mine.overlap.edits(from: base, to: mine.notes, unsent: mine.unsent))
        // What an earlier repair left unsent comes from a third branch, which may be the one that the relay has now.
        let inherited = log.sending.abandoned.isEmpty ? [] : Set(mine.unsent.map(\.id))
        edits.doubtBases { mine.overlap.mayShareEdits(to: $0) || inherited.contains($0) || base[$0] == nil }
        try history.replay(after: shared, through: applied) { header, manifest, _ in
            if header.kind == .change { edits.allow(for: manifest, isMine: header.writer == log.device.key) }
        }
        return edits
    }

    private func announceRemovals(_ supplier: any Supplier, _ additions: inout Additions) throws {
        var marks = applier.news.banished.map(\.removalMark)
        guard !marks.isEmpty, !log.isReadOnly else { return }
        if additions.isAccountFull {
            applier.reconciler.feed.warn(
                "The account is full, so other devices cannot yet learn whom this one had removed. "
                    + "Make room and sync before you repair them.")
        } else {
            let manifest = Manifest(changes: [], abandoned: Array(marks.prefix(Self.marksInNotice)))
            let notice = try additions.notice ?? maker.change(maker.body(of: manifest))
            additions.notice = notice
            marks.removeFirst(manifest.abandoned.count)
            try log.sending.expect(notice)
            try log.accept([notice])
            try applier.apply(from: supplier)
        }
        log.sending.owe(abandoned: log.sending.abandoned + marks)
    }
}
