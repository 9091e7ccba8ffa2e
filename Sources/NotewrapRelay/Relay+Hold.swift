import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// A pause in devices' appends. Without it, a stolen device that appends without rest would win every race against
/// the keyring entry that revokes it.
package struct Hold: Equatable, Sendable {
    package static let seconds: Int = 5

    /// The sequence number of the last keyring entry that earned a hold. Only a later one earns another, so a replay
    /// earns nothing.
    package var earnedBy: Int = 0
    package var until: Int = 0

    /// The lower bound keeps a clock that is set back from stretching the hold.
    func isInForce(at now: Int) -> Bool { now < until && now >= until - 2 * Self.seconds }
}

extension Relay {
    /// Why an append that starts with this header must be tried again, if it must. The caller commits either way.
    func contest(_ header: Header, for account: inout Account, in transaction: RelayTransaction) throws -> Refusal? {
        let chain = account.chain
        guard header.previous != chain.head.hash else {
            guard account.hold.isInForce(at: now), chain.activeMember(header.writer)?.isCredential == false else {
                return nil
            }
            return Refusal(.headMoved, "A change to the keyring goes first. Read the log, and append to its head.")
        }
        if header.kind == .keyring, header.keyring == chain.keyringEntry.hash, header.sequence > account.hold.earnedBy,
            header.sequence <= chain.head.sequence, chain.activeMember(header.writer)?.isCredential == true,
            header.isSigned
        {
            account.hold = Hold(earnedBy: header.sequence, until: now + Hold.seconds)
            try transaction.save(account)
        }
        return Refusal(.headMoved, "The log has moved on. Read it, and append to its head.")
    }
}
