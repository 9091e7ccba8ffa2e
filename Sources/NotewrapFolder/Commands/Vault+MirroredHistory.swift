import Notewrap
import NotewrapSupport

/// History and conflicts, with what the user should be told on the way.
extension Vault {
    package func reportedHistory(of path: NotePath?, deviceID: String?) async throws -> Reported<[HistoryEntry]> {
        var report = SyncReport()
        for warning in try await fetchHistory([.all]) { report.warn(warning) }
        let entries = try await read { try $0.chronicle.uploads(to: path, device: deviceID?.lowercased()) }
        return Reported(value: entries, report: report)
    }

    /// Gets the other devices' changes, and sends none.
    package func fetchChanges() async throws { try await online { try $0.pull.run() } }

    /// As ``diff(of:from:)``, with the folder's changes taken in.
    package func diffMirrored(of path: NotePath, from revision: Int?) async throws -> Reported<[Bytes]?> {
        try await mirrored(history: [.all] + (revision.map { [.revision($0)] } ?? [])) {
            try $0.chronicle.diff(of: path, from: revision)
        }
    }

    /// As ``restore(_:revision:)``, or with no path ``restoreAll(revision:)``.
    package func restoreMirrored(_ path: NotePath?, revision: Int?) async throws -> Reported<Int> {
        try await mirrored(deletions: .hold, history: Restorer.needs(toRestore: path, revision: revision)) {
            try $0.restorer.restore(path, revision: revision)
        }
    }

    package func conflictsMirrored() async throws -> Reported<[Conflict]> {
        try await mirrored { store in
            try store.notebook.conflicts().map { Conflict(copy: $0.copy.version.path, note: $0.note?.version.path) }
        }
    }

    package func resolveConflictMirrored(at path: NotePath, keepingCopy: Bool) async throws -> SyncReport {
        try await mirrored { try $0.notebook.settleConflict(at: path, keepingCopy: keepingCopy) }.report
    }
}
