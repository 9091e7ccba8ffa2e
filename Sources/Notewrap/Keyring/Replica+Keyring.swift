import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

extension Replica {
    /// The latest keyring that this device can open.
    package func roster() throws -> Roster {
        guard let roster = try rosters(from: .max).last?.roster else {
            throw VaultError.stateDamaged("it has no keyring")
        }
        return roster
    }

    /// The keyrings that this device can open, from this entry on, and always the latest of them.
    func rosters(from sequence: Int = 0) throws -> [(header: Header, roster: Roster)] {
        let items = try log.items(of: .keyring).filter { $0.epoch <= state.contentKeys.count }
        var addedBy: [VerifyingKey: VerifyingKey] = [:]
        return try items.compactMap { item in
            let (header, members) = (
                item.entry.header, try KeyringBody(decoding: item.entry.body ?? []).keyring.members
            )
            addedBy = Dictionary(members.map { ($0.key, addedBy[$0.key] ?? header.writer) }) { $1 }
            guard item.sequence >= sequence || item.sequence == items.last?.sequence else { return nil }
            var roster = try Roster(opening: item.entry, with: state.sealer(epoch: item.epoch))
            for place in roster.seats.indices {
                roster.seats[place].addedBy = addedBy[roster.seats[place].key] ?? header.writer
            }
            return (header, roster)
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
        for item in try log.items(of: .keyring).reversed() {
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
            let roster = try nextRoster(by: signer, rotating: rotating, change)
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

    /// The keyring with `change` made, under a new content key if that is called for. Nothing is sent.
    func nextRoster(by signer: MemberKeys, rotating: Bool = false, _ change: (inout Roster) throws -> Void) throws
        -> Roster
    {
        guard state.chain.activeMember(signer.key)?.isCredential == true else {
            throw VaultError.credentialRefused(signer)
        }
        try learnKeys(through: state.chain.activeMember(device.key) == nil ? signer : device)

        var roster = try roster()
        let before = roster.seats.map(\.key)
        roster.seats.removeAll { state.chain.departed.contains($0.key) }
        let isTampered = !roster.seats.allSatisfy(roster.isVouchedFor)
        try change(&roster)
        if isTampered { try restoreRecipients(in: &roster) }
        guard roster.seats.contains(where: \.member.isCredential) else {
            throw VaultError(.invalidInput, "The last credential cannot be removed. Add another one first.")
        }
        if rotating || isTampered || before.contains(where: { roster[$0] == nil }) {
            roster.rotate(random: environment.random)
        }
        return roster
    }

    /// Undoes any swap of a member's HPKE key, before a content key is sent to it. A member that has never vouched for
    /// one was not enrolled by Notewrap, and is dropped.
    private func restoreRecipients(in roster: inout Roster) throws {
        for seat in roster.seats where !roster.isVouchedFor(seat) {
            let sound = try rosters().compactMap { $0.roster[seat.key] }.last(where: roster.isVouchedFor)
            roster.seats = roster.seats.compactMap { $0.key == seat.key ? sound : $0 }
            report.warn("The keyring had been tampered with for the member \(seat.key.memberID). That is undone.")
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

    func warnOfLogout(_ member: VerifyingKey) throws {
        let name = try rosters().compactMap { $0.roster[member] }.last?.details.label ?? ""
        report.warn(
            "The device '\(name.printable)' (\(member.memberID)) has logged out. If that was not you, rotate the key.")
    }

    /// Reports the members that were added or removed since the user was last told.
    package func announceMembers() throws {
        guard state.announced < state.chain.keyringEntry.sequence else { return }
        let history = try rosters(from: state.announced)
        for ((_, before), (header, after)) in zip(history, history.dropFirst()) {
            let signer = before[header.writer].map(MemberInfo.init)
            for seat in after.seats where before[seat.key] == nil {
                report.memberChanges.append(MemberChange(member: MemberInfo(seat), wasAdded: true, by: signer))
                guard state.banished.contains(seat.key), state.chain.keyring[seat.key] != nil else { continue }
                report.warn(
                    "The \(MemberInfo(seat).title) was removed before the relay lost data, and is a member again. "
                        + "Unless you added it back yourself, remove it.")
            }
            for seat in before.seats where after[seat.key] == nil {
                report.memberChanges.append(MemberChange(member: MemberInfo(seat), wasAdded: false, by: signer))
            }
            state.announced = header.sequence
        }
    }
}
