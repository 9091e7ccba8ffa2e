import FoundationEssentials
import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapSupport

/// `sync --all`.
struct SyncAllCommand: Sendable {
    static let all: Option = Option(
        "all", summary: "Every vault on this device. One that fails does not stop the rest.")

    let arguments: Arguments
    let console: Console

    func run() async throws {
        let forOneVault: [Option] = [Options.vault, Options.dryRun, Options.allowDeletes, Options.allowUnignored]
        if let option = forOneVault.first(where: arguments.has) {
            throw UsageError("--all and \(option.spelling) do not go together. Name one vault with --vault NAME.")
        }
        let vaults: AllVaults = try AllVaults(requiredBy: arguments, console: console)
        guard arguments.has(Options.watch) else { return try await sync(vaults) }
        try await WatchAll(vaults: vaults, console: console, alerting: Alerting(arguments)).run()
    }

    private func sync(_ vaults: AllVaults) async throws {
        var results: [JSON] = []
        var failures: [(name: String, failure: Failure)] = []
        try await vaults.shelf.syncAll(choose: vaults.provider, progress: console.progressHandler) { entry, outcome in
            let name: [JSON.Field] = [JSON.Field("name", .string(entry.name))]
            let own: Console = vaults.console(for: entry)
            do {
                let report: SyncReport = try outcome.get()
                try own.tell(synced: report)
                results.append(JSON(name, JSON(report)))
                if !console.wantsJSON { try? console.result(.null, report.outcome.map { "\(entry.name): \($0)" }) }
            } catch {
                let failure: Failure = own.namingVault(in: Failure(error))
                own.report(failure, isFinal: false)
                results.append(JSON(name, failure.json))
                failures.append((entry.name, failure))
            }
        }
        guard let first = failures.first?.failure else { return try console.result(["vaults": .array(results)], []) }
        let names: String = failures.map(\.name).joined(separator: ", ")
        var failure: Failure = Failure(
            code: first.code, status: first.status,
            message: "\(failures.count) of \(counted(results.count, "vault")) did not sync in full: \(names).")
        failure.fields = [JSON.Field("vaults", .array(results))]
        throw failure
    }
}
