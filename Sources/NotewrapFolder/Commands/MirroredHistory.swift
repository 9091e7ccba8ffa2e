import FoundationEssentials
import Notewrap
import NotewrapSupport

/// History and deleted notes, with what the user should be told on the way.
package struct MirroredHistory {
    package enum Comparison: Sendable {
        /// With no lines if it is not text.
        case note(NotePath, lines: [Bytes]?)
        case folder([NoteDiff])
    }

    private let vault: Vault

    package init(_ vault: Vault) { self.vault = vault }

    package func history(of path: NotePath?, deviceID: String?, since: Date) async throws -> Reported<[HistoryEntry]> {
        var report = SyncReport()
        for warning in try await vault.fetchHistory([.all]) { report.warn(warning) }
        let entries = try await vault.read {
            try $0.chronicle.uploads(to: path, device: deviceID?.lowercased(), since: since)
        }
        return Reported(value: entries, report: report)
    }

    /// Gets the other devices' changes, and sends none.
    package func fetchChanges() async throws { try await vault.online { try $0.pull.run() } }

    /// As ``Vault/diff(of:from:)`` or ``Vault/diffs(under:from:)``, with the folder's changes taken in.
    ///
    /// - Parameter since: Stands for the revision before that time.
    package func diff(of path: NotePath?, from given: Int?, since: Date?) async throws -> Reported<Comparison> {
        try await vault.mirrored(history: [.all] + (given.map { [.revision($0)] } ?? [])) { store in
            let revision = try given ?? since.map(store.chronicle.revision)
            if let path, try !store.chronicle.isFolder(path) {
                return .note(path, lines: try store.chronicle.diff(of: path, from: revision))
            }
            return .folder(try store.comparer.diffs(under: path, from: revision))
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

    /// As ``Vault/deletedNotes(since:)``, with the folder's changes taken in.
    package func deletedNotes(under folder: NotePath?, since: Date) async throws -> Reported<[DeletedNote]> {
        try await vault.mirrored(history: [.all]) {
            try $0.graveyard.all(under: folder, since: since).map(DeletedNote.init)
        }
    }

    /// Brings back, at another path, the note that was last deleted at this one.
    package func undelete(_ path: NotePath, to target: NotePath) async throws -> Reported<Int> {
        let restored = try await vault.mirrored(deletions: .hold, history: [.all]) { store in
            guard let grave = try store.graveyard.all(under: path).first(where: { $0.note.version.path == path }) else {
                throw VaultError(.notFound, "No deleted note was at \(path).")
            }
            try store.requireShownInFolder([target])
            _ = try store.graveyard.undelete(grave.note, to: target)
            return 1
        }
        return try await vault.fetchingIntoFolder(after: restored)
    }
}
