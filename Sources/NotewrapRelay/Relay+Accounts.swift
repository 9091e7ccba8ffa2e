import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// What an operator does to accounts, and what the relay does to them by itself.
extension Relay {
    package static let unnamedBlobDays: Int = 7

    package func accounts(_ visit: (Account) throws -> Void) throws { try store.read { try $0.accounts(visit) } }

    /// Nil goes back to the default. False if there is no such account.
    package func setQuota(_ bytes: Int?, of name: AccountName) throws -> Bool {
        try store.write(durable: true) { transaction in
            guard var account = try transaction.account(named: name) else { return false }
            account.quota = bytes
            try transaction.save(account)
            return true
        }
    }

    /// Ends all access at once. `sweep` removes the entries and blobs. False if there is no such account.
    package func deleteAccount(_ name: AccountName) throws -> Bool {
        try store.write(durable: true) { transaction in
            guard let account = try transaction.account(named: name) else { return false }
            try transaction.delete(account)
            try transaction.session.announce(name)
            return true
        }
    }

    /// The same at its owner's request.
    func deleteAccount(_ session: Session, _ deletion: AccountDeletion) throws -> Answer {
        try store.write(durable: true) { transaction in
            let account: Account = try account(of: session, in: transaction)
            guard deletion.isAuthorised(for: account.name, in: account.chain) else {
                throw Refusal(.invalidEntry, "Deleting an account takes the signature of one of its credentials.")
            }
            try requireAddressedHere(deletion.url)
            guard let (nonce, expires): (RandomID, Int) = try tickets.open("challenge", deletion.nonce, now: now),
                try transaction.useChallenge(nonce.bytes, expires: expires)
            else { throw Self.badChallenge }
            try transaction.delete(account)
            try transaction.session.announce(account.name)
            return Answer(body: account.chain.head.encoded, changed: account.name)
        }
    }

    /// Removes what has expired or was deleted, in short transactions. Returns the number of blobs that expired.
    @discardableResult
    package func sweep(findingStrays: Bool = true, while mayGoOn: () -> Bool = { true }) throws -> Int {
        // The margin keeps a used challenge until it has also expired for a replica whose clock is behind.
        let expiry = now - Limits.challengeSeconds
        while mayGoOn(), try store.write(durable: false, { try $0.removeExpired(before: expiry) }) {}
        while mayGoOn(), try store.write(durable: false, { try $0.removeRemains() }) {}
        let cut = now - Self.unnamedBlobDays * 86_400
        var total = 0
        while mayGoOn(), let count = try store.write(durable: false, { try $0.removeUnnamedBlobs(before: cut) }) {
            total += count
        }
        let sweeper: BlobSweeper = BlobSweeper(blobs)
        try sweeper.tidy(while: mayGoOn)
        if findingStrays, mayGoOn() {
            try sweeper.findStrays(while: mayGoOn)
            try sweeper.tidy(while: mayGoOn)
        }
        return total
    }
}
