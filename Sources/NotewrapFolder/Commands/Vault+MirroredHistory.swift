import Notewrap
import NotewrapSupport

/// History and conflicts, with what the user should be told on the way.
extension Vault {
    package func reportedHistory(of path: NotePath?, deviceID: String?) async throws -> Reported<[HistoryEntry]> {
        try await perform { replica in
            let entries = try replica.history(of: path, device: deviceID?.lowercased())
            return Reported(value: entries, report: replica.report)
        }
    }

    /// Gets the other devices' changes, and sends none.
    package func fetchChanges() async throws { try await perform { try $0.pull() } }

    /// As ``diff(of:from:)``, with the folder's changes taken in.
    package func diffMirrored(of path: NotePath, from revision: Int?) async throws -> Reported<[Bytes]?> {
        try await mirrored { try $0.diff(of: path, from: revision) }
    }

    /// As ``restore(_:revision:)``, or with no path ``restoreAll(revision:)``.
    package func restoreMirrored(_ path: NotePath?, revision: Int?) async throws -> Reported<Int> {
        try await mirrored(deletions: .hold) { try $0.restore(path, revision: revision) }
    }

    package func conflictsMirrored() async throws -> Reported<[Conflict]> {
        try await mirrored { replica in
            try replica.conflicts().map { Conflict(copy: $0.copy.version.path, note: $0.note?.version.path) }
        }
    }

    package func resolveConflictMirrored(at path: NotePath, keepingCopy: Bool) async throws -> SyncReport {
        try await mirrored { try $0.settleConflict(at: path, keepingCopy: keepingCopy) }.report
    }
}
