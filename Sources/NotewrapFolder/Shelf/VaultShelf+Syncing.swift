import Notewrap
import NotewrapSupport

extension VaultShelf {
    /// Syncs each vault with its folder, one after the other. One that fails does not stop the rest.
    ///
    /// - Parameter outcome: Hears how each went, as soon as it is done.
    /// - Throws: Only if the vaults cannot be listed, or the task is cancelled.
    public func syncAll(
        choose: @escaping KeyProviderChoice, progress: (@Sendable (SyncProgress) -> Void)? = nil,
        outcome: (Entry, Result<SyncReport, any Error>) -> Void
    ) async throws {
        for entry in try entries() {
            do {
                let vault: Vault = try await open(entry, choose: choose)
                vault.progressHandler = progress
                let report: SyncReport = try await vault.syncFolder()
                guard try await vault.read(\.isConnected) else {
                    throw VaultError(.notConnected, VaultError.notConnected.message, report: report)
                }
                outcome(entry, .success(report))
            } catch {
                try Task.checkCancellation()
                outcome(entry, .failure(error))
            }
        }
    }

    /// Watches every vault with its folder, those that are added later too, until the task is cancelled. It returns
    /// once they have all stopped.
    ///
    /// An error that would end one vault's own watch comes as ``WatchEvent/interrupted(_:)``, and that vault is tried
    /// again within a minute. A key store may ask its user only at the start; later, a locked one is waited for.
    ///
    /// - Parameter handler: Is called from any thread, with each vault's events in their order.
    /// - Throws: Only if the vaults cannot be listed at the start.
    public func watchAll(
        choose: @escaping KeyProviderChoice, handler: @escaping @Sendable (Entry, WatchEvent) -> Void
    ) async throws {
        try await ShelfWatch(shelf: self, choose: choose, handler: handler).run()
    }
}
