import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Making a relay that is empty, behind or forked agree with this device again.
extension Replica {
    /// Leaves any merged edits in the outbox: sync afterwards.
    ///
    /// - Parameter credential: Needed only if the relay does not know this device, or the keyrings differ.
    package func repair(relay: RelayAddress?, invite: String, credential: MemberKeys?) throws -> RepairOutcome {
        guard !state.isRevoked else { throw VaultError.revoked }
        if let relay, relay != state.relay { (state.relay, state.token) = (relay, []) }
        defer { connection = nil }
        try enterRelay(invite: invite, credential: credential)

        var (fork, theirs) = try findFork()
        try commit()
        var outcome = RepairOutcome.alreadyInStep
        try racing {
            guard theirs.head.sequence == fork.head.sequence, fork.head.sequence < state.chain.head.sequence else {
                return true
            }
            outcome = .refilled
            // Entries whose blobs never reached this device cannot be sent, and are given up like a branch.
            let sent = Result { try refill(after: fork.head.sequence) }
            if case .failure(let error) = sent, (error as? Refusal)?.code != .headMoved { throw error }
            (fork, theirs) = try findFork()
            guard try fork.head.sequence >= sent.get() else {
                throw VaultError.relayDamaged("it does not keep the entries that it is sent")
            }
            return true
        }
        if fork.head.sequence < state.chain.head.sequence {
            outcome = .merged
            // A device that only signed the account up may fill it, but not read it.
            if theirs.activeMember(device.key) == nil { try logIn(with: credential) }
            try atomically { try adoptRelayBranch(from: fork, credential: credential) }
        }
        try fetchLog()
        try fillHoles()
        do {
            try client().append(AppendRequest(entries: [], slots: state.slots, blobs: []))
        } catch let refusal as Refusal where refusal.code == .invalidEntry {
            // Another device has changed the keyring meanwhile, and brought all of its slots.
        }
        try applyLog(forgiving: true)
        return outcome
    }

    private func enterRelay(invite: String, credential: MemberKeys?) throws {
        let client = try client()
        guard try !logsIn(as: device) else { return }
        guard let genesis = try log.item(0)?.entry, let keyring = try log.item(1)?.entry else {
            throw VaultError.stateDamaged("its log has no start")
        }
        do {
            try client.signUp(
                SignUpRequest(
                    account: state.account, invite: invite, genesis: genesis, keyring: keyring,
                    slots: state.chain.keyringEntry.sequence == 1 ? state.slots : [], uploader: device.key))
        } catch let refusal as Refusal where refusal.code == .accountExists {
            throw VaultError.otherVault
        }
        if try !logsIn(as: device) { try logIn(with: credential) }
    }

    private func logsIn(as member: MemberKeys) throws -> Bool {
        do {
            try client().logIn(as: member.signing)
            return true
        } catch let refusal as Refusal where refusal.code == .loginRefused {
            return false
        }
    }

    private func logIn(with credential: MemberKeys?) throws {
        guard let credential else {
            throw VaultError(
                .credentialRequired,
                "The relay has the vault but does not know this device, so repair needs a credential.")
        }
        guard try logsIn(as: credential), try !client().isFormerMember else { throw VaultError.strangerToRelay }
    }

    /// The chain at the last entry that both sides have, and at the relay's head.
    private func findFork() throws -> (fork: Chain, theirs: Chain) {
        var fork: Chain?
        var wasMember = false
        let theirs = try scanRelayLog(withBodies: false) { entry, chain in
            if try log.hash(at: entry.header.sequence) == chain.head.hash { fork = chain }
            wasMember = wasMember || chain.activeMember(device.key) != nil
        }.chain
        guard let fork else { throw VaultError.otherVault }
        guard !wasMember || theirs.activeMember(device.key) != nil else {
            // This is not remembered: on a fork, the signer may be a credential that this device has seen removed.
            throw VaultError(
                .revoked,
                "In the relay's history this device has been removed, so nothing was changed. If you did not do that, move the vault by repairing onto an empty relay."
            )
        }
        guard fork.keyring.epoch > 0 else { throw VaultError.otherVault }
        return (fork, theirs)
    }

    /// Gives up this device's entries after the fork, takes the relay's, and turns the difference into unsent edits.
    private func adoptRelayBranch(from fork: Chain, credential: MemberKeys?) throws {
        let shared = min(fork.head.sequence, state.applied)
        let (current, myRoster, unsent) = (try index.all(), try roster(), try index.unsentEdits())
        let (myBranch, myKeyrings) = try branch(since: fork)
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
        try replay(after: fork.head.sequence, through: state.applied) { header, manifest, _ in
            overlap.add(manifest, in: header, isTrusted: !excluded.contains(header.writer))
        }

        let newcomers = myRoster.seats.filter { seat in
            !excluded.contains(seat.key) && theirBranch.keyring[seat.key] == nil
                && myBranch.enrolments.contains { $0.member == seat.key && !overlap.entries.contains($0.entry) }
        }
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
                guard state.chain.keyringEntry == judged else {
                    throw VaultError(.relayBusy, "The relay's keyring changed during the repair. Repair again.")
                }
                roster.seats.removeAll { excluded.contains($0.key) && $0.key != device.key }
                roster.seats += newcomers.filter { roster[$0.key] == nil }
                try roster.add(device, label: state.name, time: environment.clock.now)
            }
        }

        overlap.advance(&base)
        var ancestries = overlap.ancestries
        for edit in unsent { ancestries[edit.id] = (ancestries[edit.id] ?? Ancestry()).adding(edit.ancestry) }
        var edits = Withdrawn(Self.edits(from: base, to: current, ancestries: ancestries))
        edits.doubtBases(where: overlap.mayShareEdits)
        try replay(after: shared, through: state.applied) { header, manifest, _ in
            if header.kind == .change { edits.allow(for: manifest, isMine: header.writer == device.key) }
        }
        state.abandoned = Set(abandoned).subtracting(overlap.entries).sorted()
        try applyLog(withdrawn: edits)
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
