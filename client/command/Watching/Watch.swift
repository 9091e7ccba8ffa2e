import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapSupport

/// `sync --watch`, for one vault.
struct Watch: Sendable {
    let vault: Vault
    let console: Console
    let alerting: Alerting
    let allowsDeletions: Bool
    let allowsUnignored: Bool

    /// Syncs until SIGTERM or SIGINT, then prints the totals.
    func run() async throws {
        let total: SyncReport = try await alerting.delivering {
            try await untilTerminated { try await follow() }
        }
        // A round that was under way stops at its next safe point, and this waits for it.
        await vault.dropKeys()
        try console.result(JSON(total), [])
    }

    private func follow() async throws -> SyncReport {
        var log: WatchLog = WatchLog(console: console)
        let alerts: WatchAlerts = alerting.alerts(about: console)
        do {
            for try await event in vault.watchFolder(
                allowingDeletions: allowsDeletions, allowingUnignored: allowsUnignored)
            {
                log.note(event)
                alerts.note(event)
            }
        } catch let error as VaultError {
            alerts.note(.interrupted(error))
            throw error
        }
        return log.total
    }
}
