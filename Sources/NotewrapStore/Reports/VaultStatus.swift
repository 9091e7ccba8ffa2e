import FoundationEssentials
import NotewrapProtocol

/// A sync that failed, or that left some notes out.
public struct SyncFailure: Sendable {
    /// What went wrong.
    public let error: VaultError
    /// When it did.
    public let time: Date
    /// When syncs began to fail, with no success since.
    public let since: Date

    /// Makes one up, for a preview or a test.
    public init(error: VaultError, time: Date, since: Date) {
        self.error = error
        self.time = time
        self.since = since
    }
}

/// How things stand on this device. It needs no network.
public struct VaultStatus: Sendable {
    /// The relay's address. This, the account and the fingerprint are empty while the vault is local.
    public let relay: String
    /// The account's name, in lower case.
    public let account: String
    /// Names the latest entry that this device has verified. Two devices that show the same one saw the same history.
    public let fingerprint: String
    /// The latest revision that this device has applied.
    public let revision: Int
    /// Rises by one with each new content key.
    public let epoch: Int
    /// The number of notes, conflict copies included.
    public let notes: Int
    /// The number of notes with changes that have not been sent.
    public let pending: Int
    /// The number of conflict copies.
    public let conflicts: Int
    /// The number of passwords, recovery codes and passkeys.
    public let credentials: Int
    /// Whether this device has seen its own removal.
    public let isRevoked: Bool
    /// Set if a sync has found the relay's data damaged, forked, gone or of a newer format, and none has finished since.
    public let relayFault: VaultError.Code?
    /// When a sync last finished.
    public let lastSync: Date?
    /// Nil if the latest sync did all that it should.
    public let lastFailure: SyncFailure?

    /// Whether this device joined as read-only. Its `pending` changes are then never sent.
    public var isReadOnly: Bool = false

    /// The relay's key, if this device has it pinned.
    public var relayKey: RelayKey?
    /// The bytes that the account took on the relay at the last sync, history included. Nil until a relay has said.
    public var used: Int?
    /// The bytes that it may take. Nil until a relay has said.
    public var quota: Int?

    /// Whether four fifths of the quota are used, so that it is time to prune, or to ask for more.
    public var isNearlyFull: Bool {
        guard let used, let quota else { return false }
        return Usage(quota: quota, held: used).isNearlyFull
    }

    /// False for a local vault, until an account has been created or joined for it.
    public var isConnected: Bool { !relay.isEmpty }

    /// Makes one up, for a preview or a test.
    public init(
        relay: String, account: String, fingerprint: String = "", revision: Int = 0, epoch: Int = 1, notes: Int = 0,
        pending: Int = 0, conflicts: Int = 0, credentials: Int = 2, isRevoked: Bool = false,
        relayFault: VaultError.Code? = nil, lastSync: Date? = nil, lastFailure: SyncFailure? = nil
    ) {
        self.relay = relay
        self.account = account
        self.fingerprint = fingerprint
        self.revision = revision
        self.epoch = epoch
        self.notes = notes
        self.pending = pending
        self.conflicts = conflicts
        self.credentials = credentials
        self.isRevoked = isRevoked
        self.relayFault = relayFault
        self.lastSync = lastSync
        self.lastFailure = lastFailure
    }
}
