import Notewrap

/// What excluding did to the files that were in the folder.
public struct ExclusionReport: Sendable {
    /// A file that the patterns match, and that is still in the folder. It syncs as before.
    public struct KeptFile: Sendable, Hashable {
        /// Where it is.
        public let path: NotePath
        /// Why it was not removed.
        public let reason: Reason

        /// Makes one up, for a preview or a test.
        public init(path: NotePath, reason: Reason) {
            self.path = path
            self.reason = reason
        }
    }

    /// Why a file stays.
    @nonexhaustive public enum Reason: String, Sendable {
        /// Its latest change has not been sent.
        case unsent
        /// Another program is using it.
        case inUse = "in_use"
        /// It, or its note, has changed since the sync.
        case changed
        /// The relay lacks some of its content, which a repair puts back.
        case relayLacks = "relay_lacks"
        /// The relay could not be asked.
        case offline
        /// Its disk is away, or refused to remove it. ``ExclusionReport/sync`` has the failure.
        case failed
    }

    /// The files that were removed. Their notes stay in the vault.
    public internal(set) var removed: [NotePath]
    /// The files that stay. Excluding them again removes those that have become safe.
    public internal(set) var kept: [KeptFile]
    /// The report of the sync that came first, with ``SyncReport/excluded`` as it is now.
    public internal(set) var sync: SyncReport
    /// Set if the relay was out of reach, or the account was full.
    public internal(set) var obstacle: VaultError?

    /// Makes one up, for a preview or a test.
    public init(
        removed: [NotePath] = [], kept: [KeptFile] = [], sync: SyncReport = SyncReport(), obstacle: VaultError? = nil
    ) {
        self.removed = removed
        self.kept = kept
        self.sync = sync
        self.obstacle = obstacle
    }
}
