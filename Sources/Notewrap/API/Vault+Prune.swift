import FoundationEssentials

/// Where a prune would cut the history. Dates only propose it: show it to the user.
public struct PrunePlan: Sendable {
    /// The oldest revision that would be left.
    public let revision: Int
    /// When that revision was written, by its writer's clock.
    public let time: Date
    /// The uploads that would be folded into that revision.
    public let uploadsDropped: Int
    /// The later uploads, which stay as they are.
    public internal(set) var uploadsKept: Int

    /// Makes one up, for a preview or a test.
    public init(revision: Int, time: Date, uploadsDropped: Int, uploadsKept: Int) {
        self.revision = revision
        self.time = time
        self.uploadsDropped = uploadsDropped
        self.uploadsKept = uploadsKept
    }
}

extension Vault {
    /// Reads the latest history, and proposes a prune that keeps this much of it. Nil if none is older.
    public func planPrune(keeping age: Duration) async throws -> PrunePlan? {
        let seconds = min(max(age.components.seconds, 0), 1 << 40)
        try await read { try $0.log.requireWritable() }
        return try await online { try $0.pruning.plan(keeping: seconds * 1000) }
    }

    /// Deletes the history before a revision for good: from the relay, and from each device at its next sync.
    ///
    /// No note changes, and edits that are not sent yet, on any device, still merge. It works on a full account.
    public func prune(through revision: Int, using credential: Credential) async throws {
        try await read { try $0.log.requireWritable() }
        let signer = try await members.signer(credential)
        try await online { try $0.pruning.run(through: revision, by: signer) }
    }
}
