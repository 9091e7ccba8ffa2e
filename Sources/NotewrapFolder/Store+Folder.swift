import Glibc
import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// Getting at the attached folder.
extension Store {
    /// Nil if no folder is attached.
    func mirror(allowsUnignored: Bool = false, watcher: FolderWatcher? = nil) throws -> Mirror? {
        try attachment.path.map { path in
            do {
                return try Mirror(
                    self, root: unless(ENOENT, ENOTDIR) { try Directory(path: path.text) },
                    allowsUnignored: allowsUnignored, pace: watcher?.pace, witness: watcher?.witness,
                    lookout: watcher?.lookout(for: path))
            } catch let error as SystemError {
                throw VaultError(
                    .failed,
                    "The folder \(path.printable) cannot be read: \(error.reason). Nothing was changed or deleted.")
            }
        }
    }

    /// Refuses to put notes where the folder's ignore rules would hide them. With no folder to hand, any path will do.
    ///
    /// - Parameter move: The paths are about to move so. Those that are hidden already may stay so.
    package func requireShownInFolder(_ paths: [NotePath], afterMoving move: FolderMoves.Move? = nil) throws {
        guard let mirror = try? mirror(), mirror.ledger.knowsFolder, let sieve = try? mirror.ruleKeeper.sieve() else {
            return
        }
        guard let move else { return try mirror.ruleKeeper.requireShown(paths) }
        try mirror.ruleKeeper.requireShown(
            paths.filter { sieve.stop($0, isDirectory: false) == nil }.map {
                $0.moved(from: move.source, to: move.target)
            })
    }

    func takingInFolder(deletions: Mirror.Deletions, touchingDisk: Bool = true) throws -> Mirror? {
        do {
            guard let mirror = try mirror() else { return nil }
            guard !mirror.isAheadOfVault else {
                errand.report.warn(
                    "The folder is newer than this device's state, so it is left alone until the next sync.")
                return nil
            }
            // Only history tells an old copy of a note from an edit, and a sync may be about to bring that.
            let awaitsHistory = coverage.applied == 0 && log.chain.head.sequence > 1
            guard try mirror.ledger.knowsFolder || (!awaitsHistory && locks.isFree(.sync)) else {
                errand.report.warn("The folder is left alone until a sync has compared it with the vault's history.")
                errand.report.isFolderUnread = true
                return nil
            }
            try mirror.takeIn(deletions: deletions, touchingDisk: touchingDisk)
            return mirror
        } catch let error as VaultError where [.folderMissing, .massDeletion, .failed].contains(error.code) {
            try transaction.discard()
            errand.report = SyncReport()
            errand.report.warn(error.message, about: error.code == .massDeletion ? .brake : nil)
            errand.report.isFolderUnread = error.code != .folderMissing
            return nil
        }
    }
}
