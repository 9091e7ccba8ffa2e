import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Making a relay that is empty, behind or forked agree with this device again.
extension Replica {
    /// Leaves any merged edits in the outbox: sync afterwards.
    ///
    /// - Parameter credential: Needed only if the relay does not know this device, the keyrings differ, or the
    ///   account is full.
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
            if case .failure(let error) = sent, (error as? Refusal)?.code != .headMoved {
                guard (error as? Refusal)?.code == .quotaFull, try client().speaks(for: device.key) else { throw error }
                try logIn(with: credential, since: "The account's quota has no room for what the relay lacks")
                (fork, theirs) = try findFork()
                return false
            }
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

    private func logIn(
        with credential: MemberKeys?, since reason: String = "The relay has the vault but does not know this device"
    ) throws {
        guard let credential else { throw VaultError(.credentialRequired, "\(reason), so repair needs a credential.") }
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
}
