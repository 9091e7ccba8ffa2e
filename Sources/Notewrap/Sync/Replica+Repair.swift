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
        if theirs.head.sequence == fork.head.sequence, fork.head.sequence < state.chain.head.sequence {
            outcome = .refilled
            do {
                try refill(after: fork.head.sequence)
            } catch let error as VaultError where error.code == .relayDamaged {
                // Entries whose blobs never reached this device cannot be sent, so they are given up like a branch.
            }
            (fork, theirs) = try findFork()
        }
        if fork.head.sequence < state.chain.head.sequence {
            outcome = .merged
            try atomically { try adoptRelayBranch(from: fork, credential: credential) }
        }
        try fetchLog()
        try uploadBlobs(log.namedBlobs().filter { try log.blobSize($0) != nil })
        try client().append(AppendRequest(entries: [], slots: state.slots, blobs: []))
        return outcome
    }

    private func enterRelay(invite: String, credential: MemberKeys?) throws {
        let client = try client()
        func logsIn(as member: MemberKeys) throws -> Bool {
            do {
                try client.logIn(as: member.signing)
                return true
            } catch let refusal as Refusal where refusal.code == .loginRefused {
                return false
            }
        }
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
        guard try !logsIn(as: device) else { return }
        guard let credential else {
            throw VaultError(
                .credentialRequired,
                "The relay has the vault but does not know this device, so repair needs a credential.")
        }
        guard try logsIn(as: credential), !client.isFormerMember else { throw VaultError.strangerToRelay }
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
            state.isRevoked = true
            try commit()
            throw VaultError.revoked
        }
        guard fork.keyring.epoch > 0 else { throw VaultError.otherVault }
        return (fork, theirs)
    }

    /// Gives up this device's entries after the fork, takes the relay's, and turns the difference into unsent edits.
    private func adoptRelayBranch(from fork: Chain, credential: MemberKeys?) throws {
        let shared = min(fork.head.sequence, state.applied)
        let (current, myRoster, unsent) = (try index.all(), try roster(), try index.unsentEdits())
        let (myBranch, myKeyrings) = try branch(since: fork)
        var base = try snapshot(at: shared)
        var steps: [(entry: Digest, changes: [Change])] = []
        var abandoned = state.abandoned + myKeyrings
        try replay(after: shared, through: state.applied) { header, manifest, _ in
            steps.append((header.hash, manifest.changes))
            abandoned += manifest.abandoned + [header.hash]
        }

        try rewind(to: fork, applied: shared, notes: base)
        try fetchLog(mayRefill: false)
        let theirBranch = try branch(since: fork).branch
        let excluded = Branch.excluded(myBranch, theirBranch)
        let isListed = state.chain.activeMember(device.key) != nil
        guard let opener = isListed ? device : credential else { throw VaultError.keyringsDiffer }
        guard state.chain.activeMember(opener.key) != nil else { throw VaultError.strangerToRelay }
        try learnKeys(through: opener)
        let merged = try alreadyMerged(after: fork.head.sequence, distrusting: excluded)

        let newcomers = myRoster.seats.filter { seat in
            !excluded.contains(seat.key) && theirBranch.keyring[seat.key] == nil
                && myBranch.enrolments.contains { $0.member == seat.key && !merged.contains($0.entry) }
        }
        // If only this side has rotated, whoever it removed still knows the key that the other side uses.
        let isKeyExposed =
            myBranch.keyring.epoch > fork.keyring.epoch && theirBranch.keyring.epoch == fork.keyring.epoch
        if !isListed || isKeyExposed || !newcomers.isEmpty
            || excluded.contains(where: { theirBranch.keyring[$0] != nil })
        {
            guard let credential else { throw VaultError.keyringsDiffer }
            guard theirBranch.keyring[credential.key] != nil, !excluded.contains(credential.key) else {
                throw VaultError.strangerToRelay
            }
            try changeKeyring(by: credential, present: [device], rotating: true) { roster in
                roster.seats.removeAll { excluded.contains($0.key) && $0.key != device.key }
                roster.seats += newcomers.filter { roster[$0.key] == nil }
                try roster.add(device, label: state.name, by: credential.key, time: environment.clock.now)
            }
        }

        let done = steps.lastIndex { merged.contains($0.entry) }.map { $0 + 1 } ?? 0
        for change in steps.prefix(done).flatMap(\.changes) { base[change.id] = change.version }
        state.abandoned = Set(abandoned).subtracting(merged).sorted()
        try applyLog(withdrawn: Self.edits(from: base, to: current, unsent: unsent))
    }

    private func branch(since fork: Chain) throws -> (branch: Branch, entries: [Digest]) {
        var branch = Branch(from: fork.keyring)
        let entries = try log.keyringItems(from: fork.head.sequence + 1).map(\.entry)
        for entry in entries { branch.add(entry.header, try KeyringBody(decoding: entry.body ?? []).keyring) }
        return (branch, entries.map(\.header.hash))
    }

    /// Puts the log and the index back to the fork. Contents that only the branch held become drafts under this
    /// device's own key, since the branch's epochs mean something else on the other side.
    private func rewind(to fork: Chain, applied: Int, notes: [NoteID: NoteVersion]) throws {
        let last = fork.head.sequence
        try replay(through: applied) { _, manifest, _ in
            try manifest.changes.flatMap(\.contents).forEach(contents.record)
        }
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

        for note in try index.all() { try index.remove(note.id) }
        for (id, version) in notes { try index.insert(id, version) }
        try index.outbox.removeAll()
        (state.chain, state.applied, state.inFlight, state.slots) = (fork, applied, [], [])
        state.contentKeys = Array(state.contentKeys.prefix(fork.keyring.epoch))
        state.rejected.removeAll { $0 > last }
        state.announced = min(state.announced, fork.keyringEntry.sequence)
    }

    /// The entries that other devices' repairs have already brought over to the relay's branch.
    private func alreadyMerged(after fork: Int, distrusting excluded: Set<VerifyingKey>) throws -> Set<Digest> {
        try fetchBlobs(after: fork, through: state.chain.head.sequence)
        var merged: Set<Digest> = []
        try log.forEach(after: fork, through: state.chain.head.sequence) { item in
            guard item.entry.header.kind == .change, !excluded.contains(item.entry.header.writer) else { return }
            do {
                merged.formUnion(try manifest(of: item).manifest.abandoned)
            } catch let error where error is FormatError || error is CryptoError {
                // Applying the entry reports it.
            }
        }
        return merged
    }

    private static func edits(from base: [NoteID: NoteVersion], to current: [NoteRecord], unsent: [Edit]) -> [Edit] {
        let ancestries = Dictionary(unsent.map { ($0.id, $0.ancestry) }) { $1 }
        let versions = Dictionary(current.map { ($0.id, $0.version) }) { $1 }
        let ids = base.keys.filter { versions[$0] == nil }.sorted() + current.map(\.id)
        return ids.filter { !NoteIndex.isSame(base[$0], versions[$0]) }.map {
            Edit(id: $0, base: base[$0], new: versions[$0], ancestry: ancestries[$0] ?? Ancestry())
        }
    }
}
