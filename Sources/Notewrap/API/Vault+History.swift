import FoundationEssentials
import NotewrapSupport

extension Vault {
    /// The uploads that this device has seen, newest first: all, or those that touched a path or came from a device.
    ///
    /// A device that joined from a checkpoint first downloads the older history. Offline, it lists what it has.
    public func history(of path: NotePath? = nil, deviceID: String? = nil) async throws -> [HistoryEntry] {
        try await history(of: path, deviceID: deviceID, since: .distantPast)
    }

    /// The same from a time on, by the clock of each upload's writer.
    public func history(of path: NotePath? = nil, deviceID: String? = nil, since start: Date) async throws
        -> [HistoryEntry]
    {
        try await fetchHistory([.all])
        return try await read { try $0.chronicle.uploads(to: path, device: deviceID?.lowercased(), since: start) }
    }

    /// The revision that the vault was in at a time: the last before the first upload from then on. It is never one
    /// that has been pruned.
    public func revision(before start: Date) async throws -> Int {
        try await fetchHistory([.all])
        return try await read { try $0.chronicle.revision(before: start) }
    }

    /// What one revision did to each note, in the order of their paths. Empty if it changed only members or keys.
    public func diffs(inRevision revision: Int) async throws -> [NoteDiff] {
        try await fetchHistory([.all, .revision(revision)])
        return try await read { try $0.comparer.diffs(inRevision: revision) }
    }

    /// What has happened to each note of a folder, or of the vault, from a revision to now. With no revision, that is
    /// the changes that have not been sent, or else the latest upload that touched it.
    public func diffs(under folder: NotePath? = nil, from revision: Int? = nil) async throws -> [NoteDiff] {
        try await fetchHistory([.all] + (revision.map { [.revision($0)] } ?? []))
        return try await read { try $0.comparer.diffs(under: folder, from: revision) }
    }

    /// The texts that the writer of a revision had before it merged or replaced them, oldest first.
    public func parents(of path: NotePath, revision: Int) async throws -> [Data] {
        try await fetchHistory([.all])
        return try await read { store in
            try store.chronicle.parents(at: path, revision: revision).map { Data(try store.contents.bytes(of: $0)) }
        }
    }

    /// A unified diff from a revision to the note as it is now; with no revision, of the note's latest change.
    ///
    /// - Returns: Its lines, without line ends, or nil if the note is not text.
    public func diff(of path: NotePath, from revision: Int? = nil) async throws -> [Data]? {
        try await fetchHistory([.all] + (revision.map { [.revision($0)] } ?? []))
        return try await read { try $0.chronicle.diff(of: path, from: revision)?.map { Data($0) } }
    }

    /// Makes a note or a folder as it was in a revision; with no revision, undeletes it. This is a new change.
    ///
    /// - Returns: How many notes changed.
    @discardableResult
    public func restore(_ path: NotePath, revision: Int? = nil) async throws -> Int {
        try await fetchHistory(Restorer.needs(toRestore: path, revision: revision))
        return try await change { try $0.restorer.restore(path, revision: revision) }
    }

    /// Makes the whole vault as it was in a revision; with no revision, undoes the deletions that are not sent yet,
    /// and all of an accident in the mirrored folder that stopped a sync.
    @discardableResult
    public func restoreAll(revision: Int? = nil) async throws -> Int {
        try await fetchHistory(Restorer.needs(toRestore: nil, revision: revision))
        return try await change { try $0.restorer.restore(nil, revision: revision) }
    }

    /// Goes to the relay only if this device lacks some of that history. Returns what the user should be told.
    @discardableResult
    package func fetchHistory(_ needs: [History.Need]) async throws -> [String] {
        guard !needs.isEmpty, try await read({ needs.contains(where: $0.history.lacks) }) else { return [] }
        return try await online { jobs in
            for need in needs { try jobs.pull.fetchHistory(need) }
            return try jobs.store.report().warnings
        }
    }
}
