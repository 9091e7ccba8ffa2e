import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapSupport

/// The end of `init` and `join`: attaches the folder, and syncs.
struct FirstSync: Sendable {
    let plan: EnrolmentPlan
    let keyStores: KeyStores
    let console: Console
    let allowsUnignored: Bool
    var exclusions: Exclusions = Exclusions()

    /// - Parameter pause: Runs once the device is set up, so that a user who leaves then has only to sync.
    func run(_ vault: Vault, fields: [JSON.Field], pause: () -> Void = {}) async throws {
        var remedy = plan.folder == nil ? "notewrap sync" : "notewrap folder set DIR, then notewrap sync"
        do {
            try keyStores.rememberOptions()
            if !exclusions.isEmpty { try await vault.changeExclusions { _ in exclusions } }
            if let folder = plan.folder { try await vault.attachFolder(folder) }
            try await plan.shelf.noteFolder(of: vault)
            remedy = "notewrap sync"
            pause()
            console.showProgress(of: vault)
            // A signal becomes an error, so that `--json` still prints the recovery code.
            let report = try await untilTerminated {
                try await vault.syncFolder(allowingUnignored: allowsUnignored)
            }
            await vault.prepareForExit()
            try console.result(ofSync: report, fields: fields)
        } catch {
            var failure = Failure(error)
            if failure.fields.isEmpty { failure.fields = fields }
            failure.advice.append("This device is enrolled. To finish: \(remedy)")
            throw failure
        }
    }
}
