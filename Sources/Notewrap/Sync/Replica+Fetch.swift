import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Extending the verified log. No note changes here.
extension Replica {
    /// Reads and verifies the log up to the relay's head. A relay that is only behind is given what it lacks.
    ///
    /// - Parameter first: The answer to `nextPage`, if that has been asked already.
    package func fetchLog(mayRefill: Bool = true, first: Result<LogPage, any Error>? = nil) throws {
        guard !state.isRevoked else { throw VaultError.revoked }
        var first = first
        try racing {
            try readToHead(mayRefill: mayRefill, first: first.take())
            return true
        }
    }

    /// Asks for what follows the verified log.
    var nextPage: LogRequest {
        let isComplete = state.slots.count == state.chain.keyring.members.count
        // A new device does not know yet which bodies a checkpoint will spare it.
        return LogRequest(
            from: state.chain.head.sequence + 1, bodiesFrom: state.applied == 0 ? ByteReader.largestNumber : 0,
            slotsHeld: isComplete ? state.chain.keyringEntry.hash : .zero, waitSeconds: 0)
    }

    private func readToHead(mayRefill: Bool, first: Result<LogPage, any Error>?) throws {
        let client = try client()
        var (hasRefilled, ahead) = (false, first)
        while true {
            let chain = state.chain
            let page = try ahead.take()?.get() ?? client.readLog(nextPage)
            try requireSameHistory(page)
            if client.isFormerMember { try proveRemoval(startingWith: page) }

            if page.head.sequence < chain.head.sequence {
                guard !hasRefilled else {
                    throw VaultError.relayDamaged("it does not keep the entries that it is sent")
                }
                report.warn(
                    "The relay has lost entries \(page.head.sequence + 1) to \(chain.head.sequence), as after a restore "
                        + "from a backup. This device \(mayRefill ? "has sent" : "would send") them again.")
                guard mayRefill else { return }
                guard try refillWithinQuota(after: page.head.sequence) == chain.head.sequence else {
                    throw VaultError(
                        .relayForked,
                        "The relay has lost entries that this device had not downloaded in full. No note was changed.")
                }
                hasRefilled = true
                continue
            }
            if !page.entries.isEmpty, chain.head.sequence + page.entries.count < page.head.sequence {
                var request = nextPage
                request.from += page.entries.count
                ahead = try client.readLog(request) { try accept(page.entries, slots: page.slots) }
            } else if !page.entries.isEmpty || !page.slots.isEmpty {
                try accept(page.entries, slots: page.slots)
            }
            guard !state.isRevoked else { throw VaultError.revoked }
            if state.chain.head == page.head { return warnOfMissingSlots() }
            guard !page.entries.isEmpty, state.chain.head.sequence < page.head.sequence else {
                throw VaultError.relayDamaged("its entries do not lead to the head that it claims")
            }
        }
    }

    /// Verifies the entries, and stores them with those of the slots that the keyring names.
    func accept(_ entries: [Entry], slots: [Bytes], durable: Bool = false) throws {
        var chain = state.chain
        var isRemoved = false
        let items = try entries.enumerated().map { number, offered in
            let wasMember = !offered.header.kind.isSealed && chain.activeMember(device.key) != nil
            var entry = offered
            try chain.append(entry, isVouchedFor: entry.body == nil && number < entries.count - 1)
            // This device's last write may have been pruned before it heard that it had arrived.
            if entry.body == nil, state.inFlight.contains(entry.header.writeID) {
                entry.body = try log.blob(entry.header.bodyHash)
            }
            if wasMember, chain.activeMember(device.key) == nil { isRemoved = true }
            return LocalLog.Item(entry: entry, epoch: chain.keyring.epoch)
        }
        let hasNewKeyring = chain.keyringEntry != state.chain.keyringEntry
        if hasNewKeyring || !slots.isEmpty {
            let offered = Dictionary((state.slots + slots).map { (Digest(of: $0), $0) }) { $1 }
            state.slots = chain.keyring.members.compactMap { offered[$0.slotHash] }
        }
        state.chain = chain
        if isRemoved { state.isRevoked = true }
        // A revocation, once seen, must not be forgotten in a power cut.
        try commit(durable: durable || hasNewKeyring) { try items.forEach(log.add) }
    }

    private func requireSameHistory(_ page: LogPage) throws {
        guard page.vault == state.chain.vault else { throw VaultError.otherVault }
        let head = state.chain.head
        if page.head.sequence <= head.sequence {
            guard try log.hash(at: page.head.sequence) == page.head.hash else { throw VaultError.forked }
        } else if let first = page.entries.first?.header, first.sequence == head.sequence + 1 {
            guard first.previous == head.hash else { throw VaultError.forked }
        }
    }

    /// The relay says that this member was removed. Only the signed entries can make that true.
    private func proveRemoval(startingWith first: LogPage) throws -> Never {
        guard try client().speaks(for: device.key) else {
            throw VaultError(.credentialRefused, "This credential has been removed from the vault. Use another one.")
        }
        var (chain, page) = (state.chain, first)
        while !page.entries.isEmpty {
            for entry in page.entries { try chain.append(entry) }
            if chain.activeMember(device.key) == nil {
                state.isRevoked = true
                try commit()
                throw VaultError.revoked
            }
            page = try client().readLog(
                LogRequest(from: chain.head.sequence + 1, bodiesFrom: 0, slotsHeld: .zero, waitSeconds: 0))
        }
        try client().logOut(becoming: device.signing)
        throw VaultError.relayDamaged("it says that this device was revoked, but shows no signed revocation")
    }

    private func warnOfMissingSlots() {
        guard state.slots.count < state.chain.keyring.members.count else { return }
        for member in state.chain.keyring.members where slot(of: member) == nil {
            report.warn(
                "The relay's wrapped key for the \(MemberKind(member.kind)) \(member.key.memberID) is missing or altered. "
                    + "Rotating the key replaces it.")
        }
    }
}
