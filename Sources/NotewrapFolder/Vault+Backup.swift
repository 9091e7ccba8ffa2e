import FoundationEssentials
import Notewrap
import NotewrapSystem

extension Vault {
    /// Takes in the folder's changes, then does as ``backUp(to:)``. With no folder it only does that.
    ///
    /// If the folder cannot be used, or so many files are missing that it may be an accident, the backup has the notes
    /// as the vault last saw them, and the report's `failures` say so.
    @discardableResult
    public func backUpFolder(to file: URL) async throws -> BackupReport {
        try await backingUp(to: file) { try await backUpFolder(to: file, spool: $0) }
    }

    private func backUpFolder(to file: URL, spool: BackupSpool) async throws -> BackupReport {
        try await change(as: .folder) { store in
            if let mirror = try store.takingInFolder(deletions: .brake) {
                try mirror.showChanges(deletions: .brake)
            } else if store.attachment.path != nil {
                store.errand.report.fail("The folder's latest changes are not in the backup.")
            }
            if let folder = store.attachment.path, resolvedPath(file.path).utf8.starts(with: folder + [0x2f]) {
                store.errand.report.warn(
                    "The backup is inside the folder, so unless it is ignored, it will sync and be in the next backup.")
            }
            return try BackupWriter(store).write(to: file.path, spool: spool)
        }
    }
}
