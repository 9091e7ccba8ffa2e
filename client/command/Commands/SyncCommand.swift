import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapSupport

/// `sync`, with its dry run.
struct SyncCommand: Sendable {
    let arguments: Arguments
    let console: Console
    let opener: VaultOpener

    func run() async throws {
        guard !arguments.has(Options.watch) || !arguments.has(Options.dryRun) else {
            throw UsageError("--watch and --dry-run do not go together.")
        }
        if !arguments.has(Options.watch), let option = [Alerting.after, Alerting.never].first(where: arguments.has) {
            throw UsageError("\(option.spelling) goes only with --watch.")
        }
        guard !arguments.has(SyncAllCommand.all) else {
            return try await SyncAllCommand(arguments: arguments, console: console).run()
        }
        let vault = try await opener.open()
        let deletes = arguments.has(Options.allowDeletes)
        let unignored = arguments.has(Options.allowUnignored)
        let isConnected = try await vault.read(\.isConnected)
        if arguments.has(Options.watch) {
            if !isConnected { console.warn("This vault is only on this device. Syncing starts once it is connected.") }
            try await Watch(
                vault: vault, console: console, alerting: Alerting(arguments), allowsDeletions: deletes,
                allowsUnignored: unignored
            ).run()
        } else if arguments.has(Options.dryRun) {
            try show(await vault.previewSync(allowingDeletions: deletes, allowingUnignored: unignored))
        } else {
            let report = try await vault.syncFolder(allowingDeletions: deletes, allowingUnignored: unignored)
            guard isConnected else {
                // The folder is up to date, but a script must not take that for a copy on a relay.
                console.tell(report)
                throw VaultError.notConnected
            }
            try console.result(ofSync: report)
        }
    }

    private func show(_ preview: SyncPreview) throws {
        for warning in preview.report.warnings + preview.report.failures { console.warn(warning) }
        let lists: JSON = [
            "outgoing": .array(preview.outgoing.map(JSON.init)), "incoming": .array(preview.incoming.map(JSON.init)),
        ]
        try console.result(
            JSON(JSON(preview.report).fields ?? [], lists),
            preview.outgoing.map { "send: " + $0.line } + preview.incoming.map { "here: " + $0.line } + [
                "Dry run: nothing was changed."
            ])
    }
}
