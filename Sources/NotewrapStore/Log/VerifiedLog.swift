import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// The log as far as this device has verified it, with the current slots and the keys that they gave.
package struct VerifiedLog {
    struct State {
        var chain: Chain
        var slots: [Bytes] = []
        var isRevoked: Bool = false
    }

    package let entries: LocalLog
    package let keys: EpochKeys
    package let device: MemberKeys
    let localPast: LocalPast?
    let state: Cell<State>
    let sending: Sending
    let transaction: Transaction

    package var chain: Chain { state.value.chain }

    package var slots: [Bytes] { state.value.slots }

    /// Whether this device has seen its own removal.
    package var isRevoked: Bool { state.value.isRevoked }

    package var isReadOnly: Bool { chain.isReadOnly(device.key) }

    package func requireWritable() throws { if isReadOnly { throw VaultError.readOnly } }

    package var hasAllSlots: Bool { slots.count == chain.keyring.members.count }

    /// The vault's ID, and the one that it had before it connected.
    package var vaultIDs: [Digest] { [chain.vault] + (localPast.map { [$0.vault] } ?? []) }

    package func slot(of member: Member) -> Bytes? { slots.first { Digest(of: $0) == member.slotHash } }

    /// Stores the entry that a new device's chain starts with.
    package func begin(with genesis: Entry) throws {
        try transaction.write { try transaction.commit { try entries.add(LogItem(entry: genesis, epoch: 0)) } }
    }

    /// Verifies the entries, and stores them with those of the slots that the keyring names.
    ///
    /// - Parameter also: Makes changes that belong in the same commit. It sees the log without the entries.
    package func accept(_ offered: [Entry], slots offeredSlots: [Bytes] = [], also: () -> Void = {}) throws {
        var next = state.value
        let items = try offered.enumerated().map { number, original in
            let wasMember = !original.header.kind.isSealed && next.chain.activeMember(device.key) != nil
            var entry = original
            try next.chain.append(entry, isVouchedFor: entry.body == nil && number < offered.count - 1)
            // This device's last write may have been pruned before it heard that it had arrived.
            if entry.body == nil, sending.expects(entry.header) { entry.body = try entries.blob(entry.header.bodyHash) }
            if wasMember, next.chain.activeMember(device.key) == nil { next.isRevoked = true }
            return LogItem(entry: entry, epoch: next.chain.keyring.epoch)
        }
        let hasNewKeyring = next.chain.keyringEntry != chain.keyringEntry
        if hasNewKeyring || !offeredSlots.isEmpty {
            let known = Dictionary((slots + offeredSlots).map { (Digest(of: $0), $0) }) { $1 }
            next.slots = next.chain.keyring.members.compactMap { known[$0.slotHash] }
        }
        try transaction.write(durable: false) {
            also()
            state.value = next
            // A revocation, once seen, must not be forgotten in a power cut.
            try transaction.commit(durable: hasNewKeyring) { try items.forEach(entries.add) }
        }
    }

    package func noteRevocation() throws { try transaction.write { state.value.isRevoked = true } }

    /// Opens the latest epoch through a member's slot.
    package func openSlot(of member: MemberKeys) throws -> Sealer {
        guard let listed = chain.activeMember(member.key) else { throw VaultError.credentialRefused(member) }
        guard let slot = slot(of: listed) else {
            throw VaultError.relayDamaged("the wrapped key of this \(MemberKind(member.kind)) is missing or altered")
        }
        return try member.open(slot, keyring: chain.keyring, vault: chain.vault)
    }

    /// Learns the keys of new epochs, through this device's slot unless another member is given.
    package func learnKeys(through member: MemberKeys? = nil) throws {
        guard keys.latestEpoch < chain.keyring.epoch else { return }
        let learned = try Roster.keys(
            after: keys.latestEpoch, upTo: openSlot(of: member ?? device), in: entries.items(of: .keyring))
        try transaction.write(durable: false) { keys.learn(learned) }
    }

    /// Drops the entries after the fork, and the blobs that only they added. The caller commits.
    func rewind(to fork: Chain, keepingBlobs kept: Set<Digest>) throws {
        try entries.truncate(after: fork.head.sequence, keepingBlobs: kept)
        if chain.prune != fork.prune {
            try entries.forEach(after: 0, through: fork.head.sequence) { try entries.name(blobsOf: $0.entry.header) }
        }
        state.value = State(chain: fork)
        keys.forget(after: fork.keyring.epoch)
        sending.expectNothing()
    }
}
