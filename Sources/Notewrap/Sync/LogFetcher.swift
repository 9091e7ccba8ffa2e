import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Extends the verified log. No note changes here, and nothing is sent.
package struct LogFetcher {
    let link: RelayLink
    let log: VerifiedLog
    let relayLog: RelayLog
    let history: History
    let errand: Errand

    /// Asks for what follows the verified log.
    var nextPage: LogRequest {
        // A new device does not know yet which bodies a checkpoint will spare it.
        LogRequest(
            from: log.chain.head.sequence + 1, bodiesFrom: history.coverage.applied == 0 ? ByteReader.largestNumber : 0,
            slotsHeld: log.hasAllSlots ? log.chain.keyringEntry.hash : .zero, waitSeconds: 0)
    }

    /// Reads and verifies the log up to the relay's head, and returns that. It is before this device's if the relay has
    /// lost entries.
    ///
    /// - Parameter first: The answer to `nextPage`, if that has been asked already.
    func fetch(first: Result<LogPage, any Error>? = nil) throws -> Int {
        guard !log.isRevoked else { throw VaultError.revoked }
        let client = try link.client()
        var ahead = first
        while true {
            let head = log.chain.head.sequence
            let page = try ahead.take()?.get() ?? client.readLog(nextPage)
            try relayLog.requireSameHistory(page, as: log.chain)
            if client.isFormerMember { try proveRemoval(startingWith: page, client) }
            guard page.head.sequence >= head else { return page.head.sequence }
            if !page.entries.isEmpty, head + page.entries.count < page.head.sequence {
                var request = nextPage
                request.from += page.entries.count
                ahead = try client.readLog(request) { try log.accept(page.entries, slots: page.slots) }
            } else if !page.entries.isEmpty || !page.slots.isEmpty {
                try log.accept(page.entries, slots: page.slots)
            }
            guard !log.isRevoked else { throw VaultError.revoked }
            if log.chain.head == page.head {
                warnOfMissingSlots()
                return page.head.sequence
            }
            guard !page.entries.isEmpty, log.chain.head.sequence < page.head.sequence else {
                throw VaultError.relayDamaged("its entries do not lead to the head that it claims")
            }
        }
    }

    func warnOfLoss(after relayHead: Int, isMended: Bool) {
        errand.report.warn(
            "The relay has lost entries \(relayHead + 1) to \(log.chain.head.sequence), as after a restore from a "
                + "backup. This device \(isMended ? "has sent" : "would send") them again.")
    }

    /// The relay says that this member was removed. Only the signed entries can make that true.
    private func proveRemoval(startingWith first: LogPage, _ client: RelayClient) throws -> Never {
        guard client.speaks(for: log.device.key) else {
            throw VaultError(.credentialRefused, "This credential has been removed from the vault. Use another one.")
        }
        var chain = log.chain
        var page = first
        while !page.entries.isEmpty {
            for entry in page.entries { try chain.append(entry) }
            if chain.activeMember(log.device.key) == nil {
                try log.noteRevocation()
                throw VaultError.revoked
            }
            page = try client.readLog(
                LogRequest(from: chain.head.sequence + 1, bodiesFrom: 0, slotsHeld: .zero, waitSeconds: 0))
        }
        client.logOut(becoming: log.device.signing)
        throw VaultError.relayDamaged("it says that this device was revoked, but shows no signed revocation")
    }

    private func warnOfMissingSlots() {
        guard !log.hasAllSlots else { return }
        for member in log.chain.keyring.members where log.slot(of: member) == nil {
            errand.report.warn(
                "The relay's wrapped key for the \(MemberKind(member.kind)) \(member.key.memberID) is missing or altered. "
                    + "Rotating the key replaces it.")
        }
    }
}
