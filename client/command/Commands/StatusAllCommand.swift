import FoundationEssentials
import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapSupport

/// `status --all`.
struct StatusAllCommand: Sendable {
    static let all: Option = Option("all", summary: "Every vault on this device, in a line each.")

    let arguments: Arguments
    let console: Console

    func run() async throws {
        guard !arguments.has(Options.vault) else { throw UsageError("Give --all or --vault, and not both.") }
        let vaults: AllVaults = try AllVaults(requiredBy: arguments, console: console)
        var results: [JSON] = []
        var rows: [[String]] = []
        var unsafeNames: [String] = []
        for entry in try vaults.shelf.entries() {
            let found: StatusCommand.Assessment = await assess(entry, among: vaults)
            results.append(JSON([JSON.Field("name", .string(entry.name))], found.json))
            rows.append([entry.name, entry.isWatched ? "watched" : "not watched", found.risk ?? "Safe."])
            if found.risk != nil { unsafeNames.append(entry.name) }
        }
        try console.result(["vaults": .array(results)], Console.table(rows))
        guard arguments.has(StatusCommand.check), let name = unsafeNames.first else { return }
        throw StatusCommand.notSafe("For what to do: notewrap --vault \(name) status")
    }

    /// A vault that cannot be opened is not known to be safe.
    private func assess(_ entry: VaultShelf.Entry, among vaults: AllVaults) async -> StatusCommand.Assessment {
        var own: Arguments = arguments
        own.set(Options.home, entry.directory.path)
        let console: Console = vaults.console(for: entry)
        let opener: VaultOpener = VaultOpener(arguments: own, console: console)
        do {
            return try await StatusCommand(arguments: own, console: console, opener: opener).assess()
        } catch {
            let failure: Failure = Failure(error)
            return StatusCommand.Assessment(json: failure.json, lines: [], risk: failure.message)
        }
    }
}
