import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Reads and verifies the relay's log, and stores none of it.
struct RelayLog {
    let link: RelayLink
    let log: VerifiedLog

    /// Reads all of it, from entry 0. `visit` gets the chain as it is after each entry.
    @discardableResult
    func scan(withBodies: Bool, _ visit: (Entry, Chain) throws -> Void) throws -> (chain: Chain, slots: [Bytes]) {
        var verified: Chain?
        while true {
            let page = try link.client().readLog(
                LogRequest(
                    from: verified.map { $0.head.sequence + 1 } ?? 0,
                    bodiesFrom: withBodies ? 0 : ByteReader.largestNumber, slotsHeld: .zero, waitSeconds: 0))
            for entry in page.entries {
                try verified?.append(entry)
                let chain = try verified ?? Chain(genesis: entry)
                guard chain.vault == log.chain.vault else { throw VaultError.otherVault }
                verified = chain
                try visit(entry, chain)
            }
            if let verified, verified.head == page.head, verified.keyring.epoch > 0 { return (verified, page.slots) }
            guard !page.entries.isEmpty else { throw VaultError.relayDamaged("its entries do not lead to its head") }
        }
    }

    /// What follows `start`, which is a part of this device's log.
    ///
    /// - Returns: With the relay's head, which is before `start` if the relay has lost entries.
    func branch(after start: Chain) throws -> (branch: RelayBranch, head: Position) {
        var chain = start
        var branch = RelayBranch()
        let client = try link.client()
        while true {
            let page = try client.readLog(
                LogRequest(from: chain.head.sequence + 1, bodiesFrom: 0, slotsHeld: .zero, waitSeconds: 0))
            try requireSameHistory(page, as: chain)
            guard page.head.sequence >= chain.head.sequence else { return (RelayBranch(), page.head) }
            for entry in page.entries {
                let wasMember = chain.activeMember(log.device.key) != nil
                try chain.append(entry)
                if wasMember, chain.activeMember(log.device.key) == nil { throw VaultError.revoked }
            }
            branch.entries += page.entries
            branch.slots = page.slots
            if chain.head == page.head, !client.isFormerMember { return (branch, page.head) }
            guard !page.entries.isEmpty else { throw VaultError.relayDamaged("its entries do not lead to its head") }
        }
    }

    /// - Parameter chain: What the page was asked to follow.
    func requireSameHistory(_ page: LogPage, as chain: Chain) throws {
        guard page.vault == chain.vault else { throw VaultError.otherVault }
        if page.head.sequence <= chain.head.sequence {
            guard try page.head == chain.head || log.entries.hash(at: page.head.sequence) == page.head.hash else {
                throw VaultError.forked
            }
        } else if let first = page.entries.first?.header, first.sequence == chain.head.sequence + 1 {
            guard first.previous == chain.head.hash else { throw VaultError.forked }
        }
    }
}
