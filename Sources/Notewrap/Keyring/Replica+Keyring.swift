import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

extension Replica {
    /// The latest keyring that this device can open.
    package func roster() throws -> Roster {
        let epoch = state.contentKeys.count
        let items = try log.keyringItems(
            from: epoch == state.chain.keyring.epoch ? state.chain.keyringEntry.sequence : 0)
        guard let item = items.last(where: { $0.epoch == epoch }) else {
            throw VaultError.stateDamaged("it has no keyring")
        }
        return try Roster(opening: item.entry, with: state.sealer(epoch: epoch))
    }

    /// Every keyring from this entry on that this device can open.
    func rosters(from sequence: Int = 0) throws -> [(header: Header, roster: Roster)] {
        try log.keyringItems(from: sequence).filter { $0.epoch <= state.contentKeys.count }.map {
            ($0.entry.header, try Roster(opening: $0.entry, with: state.sealer(epoch: $0.epoch)))
        }
    }

    package func slot(of member: Member) -> Bytes? { state.slots.first { Digest(of: $0) == member.slotHash } }

    /// Opens the latest epoch through a member's slot.
    package func openSlot(of keys: MemberKeys) throws -> Sealer {
        guard let member = state.chain.activeMember(keys.key) else { throw VaultError.credentialRefused(keys) }
        guard let slot = slot(of: member) else {
            throw VaultError.relayDamaged("the wrapped key of this \(MemberKind(keys.kind)) is missing or altered")
        }
        return try keys.open(slot, keyring: state.chain.keyring, vault: state.chain.vault)
    }

    /// Learns the keys of new epochs: the latest from a slot, and each earlier one from the keyring after it.
    func learnKeys(through keys: MemberKeys) throws {
        guard state.contentKeys.count < state.chain.keyring.epoch else { return }
        var next: Sealer? = try openSlot(of: keys)
        var learned: [ContentKey] = []
        for item in try log.keyringItems().reversed() {
            guard let sealer = next, sealer.epoch > state.contentKeys.count else { break }
            guard item.epoch == sealer.epoch else { continue }
            learned.append(sealer.key)
            next = try Roster(opening: item.entry, with: sealer).previousKey.map {
                Sealer(vault: sealer.vault, epoch: sealer.epoch - 1, key: $0)
            }
        }
        state.contentKeys += learned.reversed()
    }

    /// Appends a keyring entry. If another device gets in first, `change` is made again on the keyring that won.
    ///
    /// - Parameters:
    ///   - present: Members besides the signer whose secrets are at hand.
    ///   - rotating: Starts a new epoch even if nobody is removed.
    package func changeKeyring(
        by signer: MemberKeys, present: [MemberKeys] = [], rotating: Bool = false,
        _ change: (inout Roster) throws -> Void
    ) throws {
        var sent: [Header] = []
        var wasUnanswered = false
        try racing {
            try fetchLog()
            if try sent.contains(where: { try log.hash(at: $0.sequence) == $0.hash }) { return true }
            guard state.chain.activeMember(signer.key)?.isCredential == true else {
                throw VaultError.credentialRefused(signer)
            }
            try learnKeys(through: state.chain.activeMember(device.key) == nil ? signer : device)

            var roster = try roster()
            let before = roster.seats.map(\.key)
            roster.seats.removeAll { state.chain.departed.contains($0.key) }
            try change(&roster)
            guard roster.seats.contains(where: \.member.isCredential) else {
                throw VaultError(.invalidInput, "The last credential cannot be removed. Add another one first.")
            }
            if rotating || before.contains(where: { roster[$0] == nil }) { roster.rotate(random: environment.random) }
            let (entry, slots) = try roster.sign(
                after: state.chain, by: signer, present: present, held: state.slots, random: environment.random)
            sent.append(entry.header)
            do {
                try client().append(AppendRequest(entries: [entry], slots: slots, blobs: []))
            } catch let error as VaultError where error.code == .relayUnreachable && !wasUnanswered {
                // The entry may have arrived. The log will tell.
                wasUnanswered = true
                return false
            }
            if state.announced == state.chain.keyringEntry.sequence { state.announced = entry.header.sequence }
            if roster.sealer.epoch > state.contentKeys.count { state.contentKeys.append(roster.sealer.key) }
            try accept([entry], slots: slots)
            return true
        }
    }

    /// Tells the relay that this device has left, which ends its access.
    package func leave() throws {
        try racing {
            try fetchLog()
            let entry = try Entry(
                .leave, after: state.chain, writeID: environment.random.value(), signer: device.signing)
            try client().append(AppendRequest(entries: [entry], slots: [], blobs: []))
            return true
        }
    }

    /// Reports the members that were added or removed since the user was last told.
    package func announceMembers() throws {
        guard state.announced < state.chain.keyringEntry.sequence else { return }
        let history = try rosters(from: state.announced)
        for ((_, before), (header, after)) in zip(history, history.dropFirst()) {
            let signer = before[header.writer].map(MemberInfo.init)
            for seat in after.seats where before[seat.key] == nil {
                report.memberChanges.append(MemberChange(member: MemberInfo(seat), wasAdded: true, by: signer))
            }
            for seat in before.seats where after[seat.key] == nil {
                report.memberChanges.append(MemberChange(member: MemberInfo(seat), wasAdded: false, by: signer))
            }
            state.announced = header.sequence
        }
    }
}
