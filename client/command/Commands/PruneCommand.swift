import FoundationEssentials
import Notewrap
import NotewrapCommandLine
import NotewrapSupport

/// `prune`.
struct PruneCommand: Sendable {
    static let keepTime: Option = Option(
        "keep", "TIME", summary: "How much history stays, such as 12h, 90d or 2y. 0 keeps only the notes as they are.")
    static let yes: Option = Option("yes", summary: "Go ahead without asking.")

    let arguments: Arguments
    let console: Console
    let opener: VaultOpener
    let credentials: CredentialSource

    func run() async throws {
        guard let seconds = try arguments.seconds(Self.keepTime) else {
            throw UsageError("Say how much history stays, such as --keep 90d.")
        }
        let vault = try await opener.openConnected()
        let isDryRun = arguments.has(Options.dryRun)
        guard let plan = try await vault.planPrune(keeping: .seconds(seconds)) else {
            return try console.result(
                ["pruned": .bool(false), "revision": .null, "time": .null, "dropped": 0, "kept": .null],
                ["No history is older than that, so there is nothing to prune."])
        }
        func show(_ lines: [String]) throws {
            try console.result(
                [
                    "pruned": .bool(!isDryRun), "revision": .number(plan.revision), "time": JSON(plan.time),
                    "dropped": .number(plan.uploadsDropped), "kept": .number(plan.uploadsKept),
                ], lines)
        }
        let cut =
            "Revision \(plan.revision), of \(plan.time.localTime), becomes the oldest. It takes the place of "
            + "\(counted(plan.uploadsDropped, "upload")); \(counted(plan.uploadsKept, "later one")) will stay."
        guard !isDryRun else { return try show([cut, "Nothing was deleted."]) }

        console.tell(cut)
        if !arguments.has(Self.yes) {
            guard let terminal = Terminal() else {
                throw UsageError("A prune cannot be undone. To go ahead, add --yes.")
            }
            guard try terminal.confirm("Delete the older history for good?", suggesting: false) else {
                throw CancellationError()
            }
        }
        try await credentials.use(for: vault, purpose: "prune the history") {
            try await vault.prune(through: plan.revision, using: $0)
        }
        try show(["Pruned. The other devices drop that history at their next sync."])
    }
}
