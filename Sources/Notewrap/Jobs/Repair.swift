import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Makes a relay that is empty, behind or forked agree with this device again.
package struct Repair {
    let pull: Pull
    let relayLog: RelayLog
    let forkMerge: ForkMerge
    let account: AccountName

    private var link: RelayLink { pull.link }
    private var log: VerifiedLog { relayLog.log }

    /// Whether the relay would take no content from whoever is logged in.
    private var isBarredFromSending: Bool {
        get throws { try log.isReadOnly && link.client().speaks(for: log.device.key) }
    }

    /// Leaves any merged edits in the outbox: sync afterwards.
    ///
    /// - Parameter credential: Needed only if the relay does not know this device, the keyrings differ, the
    ///   account is full, or a read-only device must send what the relay lacks.
    package func run(relay: RelayAddress? = nil, invite: String = "", credential: MemberKeys? = nil) throws
        -> RepairOutcome
    {
        guard !log.isRevoked else { throw VaultError.revoked }
        return try link.borrowing(trying: relay) {
            try enterRelay(invite: invite, credential: credential)
            let outcome = try rejoinHistory(credential: credential)
            try pull.fetchLog()
            try pull.refill.duties.expectLosses()
            if try isBarredFromSending, credential != nil { try logIn(with: credential) }
            if try !isBarredFromSending { try pull.refill.fillHoles() }
            do {
                try link.client().append(AppendRequest(entries: [], slots: log.slots, blobs: []))
            } catch let refusal as Refusal where refusal.code == .invalidEntry {
                // Another device has changed the keyring meanwhile, and brought all of its slots.
            }
            try pull.applier.apply(from: pull.downloader, forgiving: true)
            return outcome
        }
    }

    private func rejoinHistory(credential: MemberKeys?) throws -> RepairOutcome {
        var (fork, theirs) = try findFork()
        try link.keepAddress()
        var outcome = RepairOutcome.alreadyInStep
        try link.racing {
            guard theirs.head.sequence == fork.head.sequence, fork.head.sequence < log.chain.head.sequence else {
                return true
            }
            outcome = .refilled
            // Entries whose blobs never reached this device cannot be sent, and are given up like a branch.
            let sent = Result { try pull.refill.send(after: fork.head.sequence) }
            if case .failure(let error) = sent, (error as? Refusal)?.code != .headMoved {
                let reasons: [Refusal.Code: String] = [
                    .quotaFull: "The account's quota has no room for what the relay lacks",
                    .readOnly: "A read-only device may not send what the relay lacks",
                ]
                guard let refusal = error as? Refusal, let reason = reasons[refusal.code],
                    try link.client().speaks(for: log.device.key)
                else { throw error }
                try logIn(with: credential, since: reason)
                (fork, theirs) = try findFork()
                return false
            }
            (fork, theirs) = try findFork()
            guard try fork.head.sequence >= sent.get() else {
                throw VaultError.relayDamaged("it does not keep the entries that it is sent")
            }
            return true
        }
        guard fork.head.sequence < log.chain.head.sequence else { return outcome }
        // A device that only signed the account up may fill it, but not read it.
        if theirs.activeMember(log.device.key) == nil { try logIn(with: credential) }
        try merge(from: fork, credential: credential)
        return .merged
    }

    /// The merge is one transaction, which cannot wait for the relay. So it is tried, and whenever it turns out to need
    /// a request it is undone, and tried again after that.
    private func merge(from fork: Chain, credential: MemberKeys?) throws {
        let supplier = DeferredSupplier(pull.downloader, fork: fork.head.sequence)
        var sent = ForkMerge.Additions()
        try link.racing {
            let (branch, head) = try relayLog.branch(after: fork)
            guard head.sequence >= fork.head.sequence else {
                throw VaultError(.relayBusy, "The relay's history changed during the repair. Repair again.")
            }
            func attempt() throws {
                try supplier.supplying {
                    try forkMerge.run(from: fork, onto: branch, credential: credential, supplier: supplier, sent: sent)
                }
            }
            do {
                try attempt()
            } catch let unsent as ForkMerge.Unsent {
                do {
                    try append(unsent.additions, after: fork)
                } catch let refusal as Refusal where refusal.code == .quotaFull && unsent.additions.notice != nil {
                    sent.isAccountFull = true
                    return false
                }
                let before = exchange(&sent, with: unsent.additions)
                defer { sent = before }
                try attempt()
            }
            return true
        }
    }

    private func append(_ additions: ForkMerge.Additions, after fork: Chain) throws {
        let request = AppendRequest(entries: additions.entries, slots: additions.keyring?.slots ?? [], blobs: [])
        do {
            try link.client().append(request)
        } catch let error as VaultError where error.code == .relayUnreachable {
            // They may have arrived. The log will tell.
            let last = request.entries.last?.header
            guard try relayLog.branch(after: fork).branch.entries.contains(where: { $0.header == last }) else {
                return try link.client().append(request)
            }
        }
    }

    private func enterRelay(invite: String, credential: MemberKeys?) throws {
        let client = try link.client()
        guard try !logsIn(as: log.device) else { return }
        guard let genesis = try log.entries.item(0)?.entry, let keyring = try log.entries.item(1)?.entry else {
            throw VaultError.stateDamaged("its log has no start")
        }
        do {
            try client.signUp(
                SignUpRequest(
                    account: account, invite: invite, genesis: genesis, keyring: keyring,
                    slots: log.chain.keyringEntry.sequence == 1 ? log.slots : [], uploader: log.device.key))
        } catch let refusal as Refusal where refusal.code == .accountExists {
            throw VaultError.otherVault
        }
        if try !logsIn(as: log.device) { try logIn(with: credential) }
    }

    private func logsIn(as member: MemberKeys) throws -> Bool {
        do {
            try link.client().logIn(as: member.signing)
            return true
        } catch let refusal as Refusal where refusal.code == .loginRefused {
            return false
        }
    }

    private func logIn(
        with credential: MemberKeys?, since reason: String = "The relay has the vault but does not know this device"
    ) throws {
        guard let credential else { throw VaultError(.credentialRequired, "\(reason), so repair needs a credential.") }
        guard try logsIn(as: credential), try !link.client().isFormerMember else { throw VaultError.strangerToRelay }
    }

    /// The chain at the last entry that both sides have, and at the relay's head.
    private func findFork() throws -> (fork: Chain, theirs: Chain) {
        var fork: Chain?
        var wasMember = false
        let theirs = try relayLog.scan(withBodies: false) { entry, chain in
            if try log.entries.hash(at: entry.header.sequence) == chain.head.hash { fork = chain }
            wasMember = wasMember || chain.activeMember(log.device.key) != nil
        }.chain
        guard let fork else { throw VaultError.otherVault }
        guard !wasMember || theirs.activeMember(log.device.key) != nil else {
            // This is not remembered: on a fork, the signer may be a credential that this device has seen removed.
            throw VaultError(
                .revoked,
                "In the relay's history this device has been removed, so nothing was changed. If you did not do that, move the vault by repairing onto an empty relay."
            )
        }
        guard fork.keyring.epoch > 0 else { throw VaultError.otherVault }
        return (fork, theirs)
    }
}
