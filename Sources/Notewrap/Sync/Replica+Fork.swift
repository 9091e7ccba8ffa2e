import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Going over to the relay's side of a fork.
extension Replica {
    private static let keyringMoved: VaultError = VaultError(
        .relayBusy, "The relay's keyring changed during the repair. Repair again.")

    /// Gives up this device's entries after the fork, takes the relay's, and turns the difference into unsent edits.
    func adoptRelayBranch(from fork: Chain, credential: MemberKeys?) throws {
        let shared = min(fork.head.sequence, state.applied)
        let (current, myRoster, unsent) = (try index.all(), try roster(), try index.unsentEdits())
        var (myBranch, myKeyrings) = try branch(since: fork)
        myBranch.recall(removalOf: state.banished)
        var base = try knownSnapshot(at: shared)
        let isBaseKnown = !state.gaps.contains { $0.hides(shared) }
        var overlap = Overlap(device: device.key)
        var abandoned = state.abandoned + myKeyrings
        try replay(after: shared, through: state.applied) { header, manifest, _ in
            overlap.addOwn(manifest, in: header, entry: try log.hash(at: header.sequence) ?? .zero)
            abandoned += manifest.abandoned
        }
        try log.forEach(after: shared, through: state.applied) { item in
            if item.entry.header.kind == .change || state.gaps.contains(where: { $0.end == item.sequence }) {
                abandoned.append(item.entry.header.hash)
            }
        }

        try rewind(to: fork, shared: shared)
        try fetchLog(mayRefill: false)
        let theirBranch = try branch(since: fork).branch
        let suspects = theirBranch.distrusted(by: myBranch)
        let (excluded, judged) = (suspects.union(myBranch.distrusted(by: theirBranch)), state.chain.keyringEntry)
        let isListed = state.chain.activeMember(device.key) != nil
        guard let opener = isListed ? device : credential else { throw VaultError.keyringsDiffer }
        guard state.chain.activeMember(opener.key) != nil else { throw VaultError.strangerToRelay }
        try learnKeys(through: opener)
        if !isBaseKnown {
            try applyLog(through: shared, replayingAll: state.applied == 0)
            if state.applied == shared { base = try index.versions() }
        }
        try applyLog(replayingAll: state.applied == 0, forgiving: true)
        // A mark only withholds an enrolment, so it counts even if its writer has since been removed.
        var marks: Set<Digest> = []
        try replay(after: fork.head.sequence, through: state.applied) { header, manifest, _ in
            overlap.add(manifest, in: header, isTrusted: !excluded.contains(header.writer))
            if !suspects.contains(header.writer) { marks.formUnion(manifest.abandoned) }
        }

        let candidates = myRoster.seats.filter { seat in
            !excluded.contains(seat.key) && theirBranch.keyring[seat.key] == nil
                && myBranch.enrolments.contains { $0.member == seat.key && !overlap.entries.contains($0.entry) }
        }
        let barred = myBranch.distrusted(by: theirBranch, withMarks: marks)
        let newcomers = candidates.filter { !barred.contains($0.key) }
        // Whoever this side removed knows the other side's key if that is the old one, or one of their own making.
        let isKeyExposed = theirBranch.keyMaker.map(suspects.contains) ?? (myBranch.keyMaker != nil)
        if !isListed || isKeyExposed || !newcomers.isEmpty
            || excluded.contains(where: { theirBranch.keyring[$0] != nil })
        {
            guard let credential else { throw VaultError.keyringsDiffer }
            guard theirBranch.keyring[credential.key] != nil, !excluded.contains(credential.key) else {
                throw VaultError.strangerToRelay
            }
            try changeKeyring(by: credential, present: [device], rotating: true) { roster in
                guard state.chain.keyringEntry == judged else { throw Self.keyringMoved }
                roster.seats.removeAll { excluded.contains($0.key) && $0.key != device.key }
                roster.seats += newcomers.filter { roster[$0.key] == nil }
                try roster.add(device, label: state.name, time: environment.clock.now)
            }
        }

        for seat in candidates where barred.contains(seat.key) {
            report.warn(
                "The \(MemberInfo(seat).title) was not brought over: another repair says that it, or whoever enrolled "
                    + "it, was removed. If you trust it, add it again.")
        }

        overlap.advance(&base)
        var ancestries = overlap.ancestries
        for edit in unsent { ancestries[edit.id] = (ancestries[edit.id] ?? Ancestry()).adding(edit.ancestry) }
        var edits = Withdrawn(Self.edits(from: base, to: current, ancestries: ancestries))
        // What an earlier repair left unsent comes from a third branch, which may be the one that the relay has now.
        let inherited = state.abandoned.isEmpty ? [] : Set(unsent.map(\.id))
        edits.doubtBases { overlap.mayShareEdits(to: $0) || inherited.contains($0) }
        try replay(after: shared, through: state.applied) { header, manifest, _ in
            if header.kind == .change { edits.allow(for: manifest, isMine: header.writer == device.key) }
        }
        state.abandoned = Set(abandoned).subtracting(overlap.entries).sorted()
        try applyLog(withdrawn: edits)
        state.banished = myBranch.removed.sorted()
        try announceRemovals()
    }

    /// Tells later repairs whom not to bring over from the lost branch. It cannot wait for the next upload, since
    /// another device may repair before that; if one has just done so, this repair must start again.
    private func announceRemovals() throws {
        guard !state.banished.isEmpty else { return }
        let marks = state.banished.map(\.removalMark)
        do {
            try racing {
                try fetchLog(mayRefill: false)
                guard state.banished.allSatisfy({ state.chain.keyring[$0] == nil }) else { throw Self.keyringMoved }
                try applyLog(forgiving: true)
                try append(Manifest(changes: [], abandoned: marks), data: [], blobs: [])
                return true
            }
        } catch let refusal as Refusal where refusal.code == .quotaFull {
            report.warn(
                "The account is full, so other devices cannot yet learn whom this one had removed. "
                    + "Make room and sync before you repair them.")
            state.abandoned += marks
            try commit()
        }
    }

    private func branch(since fork: Chain) throws -> (branch: Branch, entries: [Digest]) {
        var branch = Branch(from: fork.keyring)
        let entries = try log.items(of: .keyring, from: fork.head.sequence + 1).map(\.entry)
        for entry in entries { branch.add(entry.header, try KeyringBody(decoding: entry.body ?? []).keyring) }
        return (branch, entries.map(\.header.hash))
    }

    /// Puts the log and the index back to the fork. Contents that only the branch held become drafts under this
    /// device's own key, since the branch's epochs mean something else on the other side.
    private func rewind(to fork: Chain, shared: Int) throws {
        let last = fork.head.sequence
        // What came from a checkpoint on the branch must be read again from the relay.
        let applied = min(shared, state.gaps.first { $0.checkpoint > last }?.start ?? shared)
        let notes = try knownSnapshot(at: applied)
        try recordLocations(through: applied)
        let stranded = try contents.allPieces().grouped(by: \.container).filter { container, _ in
            switch container {
            case .entry(let sequence): sequence > last
            case .blob(let blob):
                try log.entry(naming: blob.hash).map { $0 > last } ?? (blob.epoch > fork.keyring.epoch)
            }
        }
        try move(stranded.map(\.elements), toEpoch: 0)
        try log.truncate(after: last)
        contents.forget()
        if state.chain.prune != fork.prune {
            try log.forEach(after: 0, through: last) { try log.name(blobsOf: $0.entry.header) }
            (state.prune, state.holdsPruned) = (nil, false)
        }

        try index.reset(to: notes)
        state.gaps.removeAll { $0.end > applied }
        try index.outbox.removeAll()
        (state.chain, state.applied, state.inFlight, state.slots) = (fork, applied, [], [])
        state.contentKeys = Array(state.contentKeys.prefix(fork.keyring.epoch))
        state.rejected.removeAll { $0 > applied }
        state.announced = min(state.announced, fork.keyringEntry.sequence)
    }

    private static func edits(
        from base: [NoteID: NoteVersion], to current: [NoteRecord], ancestries: [NoteID: Ancestry]
    ) -> [Edit] {
        let versions = Dictionary(current.map { ($0.id, $0.version) }) { $1 }
        let ids = Set(base.keys).union(ancestries.keys).filter { versions[$0] == nil }.sorted() + current.map(\.id)
        return ids.compactMap { id in
            var edit = Edit(id: id, base: base[id], new: versions[id], ancestry: ancestries[id] ?? Ancestry())
            edit.ancestry.parents.removeAll { $0 == edit.new?.content || $0 == edit.base?.content }
            return NoteIndex.isSame(edit.base, edit.new) && edit.ancestry.parents.isEmpty ? nil : edit
        }
    }
}
