import FoundationEssentials
import NotewrapMerge
import NotewrapSupport

extension Vault {
    /// The uploads that this device has seen, newest first: all, or those that touched a path or came from a device.
    ///
    /// A device that joined from a checkpoint first downloads the older history. Offline, it lists what it has.
    public func history(of path: NotePath? = nil, deviceID: String? = nil) async throws -> [HistoryEntry] {
        try await perform { try $0.history(of: path, device: deviceID?.lowercased()) }
    }

    /// The texts that the writer of a revision had before it merged or replaced them, oldest first.
    public func parents(of path: NotePath, revision: Int) async throws -> [Data] {
        try await perform { replica in
            try replica.parents(at: path, revision: revision).map { Data(try replica.contents.bytes(of: $0)) }
        }
    }

    /// A unified diff from a revision to the note as it is now; with no revision, of the note's latest change.
    ///
    /// - Returns: Its lines, without line ends, or nil if the note is not text.
    public func diff(of path: NotePath, from revision: Int? = nil) async throws -> [Data]? {
        try await perform { try $0.diff(of: path, from: revision)?.map { Data($0) } }
    }

    /// Makes a note or a folder as it was in a revision; with no revision, undeletes it. This is a new change.
    ///
    /// - Returns: How many notes changed.
    @discardableResult
    public func restore(_ path: NotePath, revision: Int? = nil) async throws -> Int {
        try await change { try $0.restore(path, revision: revision) }
    }

    /// Makes the whole vault as it was in a revision; with no revision, undoes the deletions that are not sent yet,
    /// and all of an accident in the mirrored folder that stopped a sync.
    @discardableResult
    public func restoreAll(revision: Int? = nil) async throws -> Int {
        try await change { try $0.restore(nil, revision: revision) }
    }
}

extension Replica {
    package func diff(of path: NotePath, from revision: Int?) throws -> [Bytes]? {
        try fetchHistory()
        let current = try index.note(at: path)
        var old: Content = .empty
        if let revision {
            let notes = try snapshot(at: revision)
            let version = notes.values.first { $0.path == path } ?? current.flatMap { notes[$0.id] }
            guard version != nil || current != nil else { throw VaultError.notFound(path) }
            old = version?.content ?? .empty
        } else {
            var isKnown = current != nil
            try replay(through: state.applied) { _, manifest, _ in
                for change in manifest.changes {
                    guard let version = change.version, current.map({ $0.id == change.id }) ?? (version.path == path)
                    else { continue }
                    isKnown = true
                    if version.content != current?.version.content { old = version.content }
                }
            }
            guard isKnown else { throw VaultError.notFound(path) }
        }
        let new = current?.version.content ?? .empty
        guard old != new else { return [] }
        guard max(old.size, new.size) <= TextMerge.sizeLimit else { return nil }
        return UnifiedDiff.lines(from: try contents.bytes(of: old), to: try contents.bytes(of: new))
    }
}
