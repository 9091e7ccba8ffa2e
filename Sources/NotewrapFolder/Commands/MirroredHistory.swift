import Notewrap
import NotewrapSupport

/// History and conflicts, with what the user should be told on the way.
package struct MirroredHistory {
    private let vault: Vault

    package init(_ vault: Vault) { self.vault = vault }

    package func history(of path: NotePath?, deviceID: String?) async throws -> Reported<[HistoryEntry]> {
        var report = SyncReport()
        for warning in try await vault.fetchHistory([.all]) { report.warn(warning) }
        let entries = try await vault.read { try $0.chronicle.uploads(to: path, device: deviceID?.lowercased()) }
        return Reported(value: entries, report: report)
    }

    /// Gets the other devices' changes, and sends none.
    package func fetchChanges() async throws { try await vault.online { try $0.pull.run() } }

    /// As ``Vault/diff(of:from:)``, with the folder's changes taken in.
    package func diff(of path: NotePath, from revision: Int?) async throws -> Reported<[Bytes]?> {
        try await vault.mirrored(history: [.all] + (revision.map { [.revision($0)] } ?? [])) {
            try $0.chronicle.diff(of: path, from: revision)
        }
    }

    /// As ``Vault/restore(_:revision:)``, or with no path ``Vault/restoreAll(revision:)``.
    package func restore(_ path: NotePath?, revision: Int?) async throws -> Reported<Int> {
        let restored = try await vault.mirrored(
            deletions: .hold, history: Restorer.needs(toRestore: path, revision: revision)
        ) {
            try $0.restorer.restore(path, revision: revision)
        }
        return try await vault.fetchingIntoFolder(after: restored)
    }

    package func conflicts() async throws -> Reported<[Conflict]> {
        try await vault.mirrored { try $0.notebook.conflicts().map(Conflict.init) }
    }

    package func resolveConflict(at path: NotePath, keepingCopy: Bool) async throws -> SyncReport {
        try await vault.mirrored { try $0.notebook.settleConflict(at: path, keepingCopy: keepingCopy) }.report
    }
}
