import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// All of a relay's state. The relay itself keeps none, so several can share one store.
package protocol RelayStore: Sendable {
    /// Runs `body` on one consistent snapshot.
    func read<Value>(_ body: (any RelayTransaction) throws -> Value) throws -> Value
    /// Runs `body` atomically. If `durable`, it and every earlier write survive a power cut once this returns.
    func write<Value>(durable: Bool, _ body: (any RelayTransaction) throws -> Value) throws -> Value
}

package struct Account: Sendable {
    package let id: Int
    package let name: AccountName
    package let created: Int
    package var chain: Chain
    package var hold: Hold = Hold()
}

/// When a key belonged to an account, as sequence numbers of entries.
package struct Membership: Equatable, Sendable {
    package var since: Int
    package var until: Int?
}

package protocol RelayTransaction {
    /// The random key behind tokens and challenges. The first call, in a write, stores `candidate`.
    func relayKey(candidate: Bytes) throws -> Bytes

    func addInvite(hash: Digest, expires: Int) throws
    /// Deletes the invite, and says whether it was there and still valid.
    func useInvite(hash: Digest, now: Int) throws -> Bool
    /// Records the challenge until it expires. False if it was already recorded.
    func useChallenge(_ nonce: Bytes, expires: Int, now: Int) throws -> Bool

    func hasAccounts() throws -> Bool
    /// In a write, no other transaction may change the account until this one ends.
    func account(named name: AccountName) throws -> Account?
    func addAccount(named name: AccountName, chain: Chain, now: Int) throws -> Account
    func save(_ account: Account) throws

    func membership(of key: VerifyingKey, in account: Account) throws -> Membership?
    func setMembership(_ membership: Membership, of key: VerifyingKey, in account: Account) throws

    func addEntry(_ entry: Entry, to account: Account) throws
    /// Visits entries in order, for as long as `visit` returns true.
    func entries(of account: Account, from sequence: Int, while visit: (Entry) throws -> Bool) throws

    func slots(of account: Account) throws -> [Bytes]
    func replaceSlots(of account: Account, with slots: [Bytes]) throws

    func addBlob(_ data: Bytes, hash: Digest, to account: Account, now: Int) throws
    func blob(_ hash: Digest, of account: Account) throws -> Bytes?
    func hasBlob(_ hash: Digest, of account: Account) throws -> Bool
    /// Records the first entry that names the blob, which keeps it from expiring. False if the blob is missing.
    func nameBlob(_ hash: Digest, of account: Account, by sequence: Int) throws -> Bool
}
