import NotewrapProtocol
import NotewrapSupport

/// What an account has been let add while it was over its quota.
package struct Overdraft: Equatable, Sendable {
    /// By deletions and prunes.
    package var shrinking: Int = 0
    /// By keyring entries. They are counted apart, so that a stolen device cannot use up the room for its revocation.
    package var keyrings: Int = 0
}

/// Holds one request to an account's quota.
///
/// A full account must still be able to revoke and to shrink, which first takes more room. That room is measured from
/// what the account came by within its quota, so it is there even if the quota has since been lowered.
struct Quota {
    enum Purpose {
        case ordinary
        /// On the device's word, since the relay cannot read a change.
        case deletion
        /// Whatever a credential sends. A prune uploads what is live before anything is deleted.
        case prune
    }

    private static let deletionMargin: Int = 16 << 20
    private static let keyringMargin: Int = 16 << 20
    private static let pruneMargin: Int = 64 << 20

    private let bytes: Int
    private let purpose: Purpose
    private let transaction: RelayTransaction
    /// The quota, or more if the account held more when the quota was lowered.
    private var base: Int

    /// - Parameter account: As it is before the request.
    init(_ bytes: Int, of account: Account, for purpose: Purpose, in transaction: RelayTransaction) throws {
        self.bytes = bytes
        self.purpose = purpose
        self.transaction = transaction
        base = bytes
        if let held = try held(by: account, ifOver: bytes) { base = max(bytes, held - account.overdraft.shrinking) }
    }

    var refusal: Refusal {
        Refusal(
            .quotaFull,
            "This would take the account over its quota of \(bytes.asSize). Ask the relay's operator for more.")
    }

    /// The most that the account may hold after this request.
    var limit: Int { limit(for: purpose) }

    /// Throws if the entry, which has just been added, takes the account too far. Blobs that no entry names do not count.
    func admit(_ entry: Entry, to account: inout Account) throws {
        switch entry.header.kind {
        case .change, .checkpoint:
            guard try held(by: account, ifOver: limit) == nil else { throw refusal }
        case .prune:
            guard try held(by: account, ifOver: limit(for: .prune)) == nil else { throw refusal }
        case .keyring:
            guard try isExceeded(by: account) else { return }
            account.overdraft.keyrings += entry.size
            guard account.overdraft.keyrings <= Self.keyringMargin else {
                throw Refusal(
                    .quotaFull,
                    "The account is over its quota of \(bytes.asSize), and has used up the \(Self.keyringMargin.asSize) "
                        + "for changes to its keyring. Prune it, or ask the relay's operator for more.")
            }
        case .genesis, .leave: break
        }
    }

    func isExceeded(by account: Account) throws -> Bool { try held(by: account, ifOver: bytes) != nil }

    /// Records how far the request's entries have left the account overdrawn. The caller saves it.
    func settle(_ account: inout Account, after entries: [Entry]) throws {
        guard let held = try held(by: account, ifOver: bytes) else {
            account.overdraft = Overdraft()
            return
        }
        guard entries.contains(where: { $0.header.kind != .keyring }) else { return }
        account.overdraft.shrinking = max(held - base, 0)
    }

    private func limit(for purpose: Purpose) -> Int {
        switch purpose {
        case .ordinary: bytes
        case .deletion: base + Self.deletionMargin
        case .prune: 2 * base + Self.pruneMargin
        }
    }

    /// Adding up the unnamed blobs takes a while, so it is done only where it can matter.
    private func held(by account: Account, ifOver limit: Int) throws -> Int? {
        guard account.used > limit else { return nil }
        let held = try transaction.heldBytes(of: account)
        return held > limit ? held : nil
    }
}

extension Relay {
    func quota(
        of account: Account, for session: Session? = nil, isDeletion: Bool = false, in transaction: RelayTransaction
    ) throws -> Quota {
        let isCredential = session.flatMap { account.chain.activeMember($0.member) }?.isCredential == true
        return try Quota(
            quotaBytes(of: account), of: account, for: isCredential ? .prune : isDeletion ? .deletion : .ordinary,
            in: transaction)
    }

    func usage(_ session: Session, _ name: AccountName) throws -> Usage {
        guard name == session.account else { throw Self.badToken }
        return try store.read { transaction in
            let account = try account(of: session, in: transaction)
            return Usage(quota: quotaBytes(of: account), held: try transaction.heldBytes(of: account))
        }
    }

    /// For every sync, so it is cheap: blobs that no entry names are left out only where they could raise an alarm.
    func quickUsage(of account: Account, in transaction: RelayTransaction) throws -> Usage {
        let usage: Usage = Usage(quota: quotaBytes(of: account), held: account.used)
        return usage.isNearlyFull ? Usage(quota: usage.quota, held: try transaction.heldBytes(of: account)) : usage
    }

    private func quotaBytes(of account: Account) -> Int { account.quota ?? configuration.quota }
}
