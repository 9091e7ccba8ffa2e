import NotewrapProtocol

/// All of a relay's state but its large blobs. The relay itself keeps none, so several can share one store.
package protocol RelayStore: Sendable {
    /// Whether a write that is not `durable` survives everything but a power cut.
    var keepsUnflushedWritesInACrash: Bool { get }

    /// Runs `body` on one consistent snapshot.
    func read<Value>(_ body: (RelayTransaction) throws -> Value) throws -> Value
    /// Runs `body` atomically. If `durable`, it and every earlier write survive a power cut once this returns.
    func write<Value>(durable: Bool, _ body: (RelayTransaction) throws -> Value) throws -> Value
    /// Reports the accounts that other processes announce, for as long as the store lives. Nil stands for all
    /// accounts, after a time in which announcements may have been missed.
    func observe(_ changed: @escaping @Sendable (AccountName?) -> Void)
    /// Makes `isBackingUp` true in every process until `body` returns, or this process ends.
    func whileBackingUp<Value>(_ body: () throws -> Value) throws -> Value
    func isBackingUp() throws -> Bool
    /// Leaves its files at their smallest, for a process that is about to end.
    func tidy()
}

extension RelayStore {
    package func tidy() {}
}

package struct Account: Sendable {
    package let id: Int
    package let name: AccountName
    package let created: Int
    package var chain: Chain
    package var hold: Hold = Hold()
    /// The bytes of its entries and blobs.
    package var used: Int = 0
    /// Nil for the relay's default.
    package var quota: Int?
    package var overdraft: Overdraft = Overdraft()
}

/// When a key belonged to an account, as sequence numbers of entries.
package struct Membership: Equatable, Sendable {
    package var since: Int
    package var until: Int?
}
