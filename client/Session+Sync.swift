import FoundationEssentials
import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapSupport

extension Session {
    func sync() async throws {
        guard !arguments.has(Options.watch) || !arguments.has(Options.dryRun) else {
            throw UsageError("--watch and --dry-run do not go together.")
        }
        guard !arguments.has(Options.watch) else { return try await watch() }
        let vault = try await openVault()
        let (deletes, unignored) = (arguments.has(Options.allowDeletes), arguments.has(Options.allowUnignored))
        guard arguments.has(Options.dryRun) else {
            return try show(await vault.syncFolder(allowingDeletions: deletes, allowingUnignored: unignored))
        }

        let preview = try await vault.previewSync(allowingDeletions: deletes, allowingUnignored: unignored)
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

    /// Prints a sync's outcome. Files that could not be synced make it a failure, although the rest did sync.
    func show(_ report: SyncReport, fields: [JSON.Field] = []) throws {
        console.tell(report)
        let json = JSON(fields, JSON(report))
        guard report.failures.isEmpty else {
            var failure = Failure(
                code: "incomplete", status: 1,
                message: "\(counted(report.failures.count, "file")) did not sync. The rest did.")
            failure.fields = json.fields ?? []
            throw failure
        }
        try console.result(json, report.outcome)
    }

    func setFolder() async throws {
        let (vault, folder) = (try await openVault(fromAnyFolder: true), try directory(arguments.operands[0]))
        try await vault.attachFolder(folder)
        try console.tell(changed: await vault.refreshFolder())
        try console.result(["folder": .string(folder.path)], ["The notes are mirrored to \(folder.path.printable)."])
    }

    func detachFolder() async throws {
        try await openVault().detachFolder()
        try console.result(["folder": .null], ["No folder is mirrored now. Its files were left as they are."])
    }

    func verify() async throws {
        let result = try await openVault().verify()
        result.warnings.forEach(console.warn)
        for entry in result.ignoredEntries {
            console.warn("Entry \(entry) is signed by a member but invalid, and changes nothing.")
        }
        try console.result(
            [
                "entries": .number(result.entries), "blobs": .number(result.blobs), "notes": .number(result.notes),
                "ignoredEntries": .array(result.ignoredEntries.map(JSON.number)),
            ],
            [
                "All sound: \(counted(result.entries, "entry", plural: "entries")), \(counted(result.blobs, "blob")) and "
                    + "\(counted(result.notes, "note")), here and on the relay."
            ])
    }

    func repair() async throws {
        let vault = try await openVault()
        let account = try await vault.status().account
        let connection = try connectionOptions()
        let isGiven = [Options.allowHTTP, Options.caFile].contains(where: arguments.has)
        var lenient = connection
        lenient.allowsHTTP = true
        let relay = try arguments[Options.relay].map { try relayURL($0, lenient) }
        func run(_ credential: Credential?) async throws -> RepairOutcome {
            try await vault.repair(
                relay: relay, invite: arguments[Options.invite], credential: credential,
                connection: isGiven ? connection : nil)
        }
        var outcome: RepairOutcome?
        do {
            if !namesCredential { outcome = try await run(nil) }
        } catch let error as VaultError where error.code == .credentialRequired {
            console.tell(error.message)
        }
        if outcome == nil { outcome = try await withCredential(account: account, purpose: "repair the vault", run) }
        let words: [RepairOutcome?: String] = [
            .alreadyInStep: "The relay has this device's history.", .refilled: "The relay was filled from this device.",
            .merged: "The two histories were merged. Any other device that reports a fork needs 'notewrap repair' too.",
        ]
        console.tell(words[outcome] ?? "")
        try show(await vault.syncFolder(), fields: [JSON.Field("repair", JSON(outcome?.rawValue))])
    }
}

extension SyncReport {
    /// What moved, and what did not.
    var outcome: [String] {
        let isWhole = withheld == 0 && waiting.isEmpty
        return [summary ?? (isWhole ? "Up to date." : "Up to date, but for what waits.")] + (leftOut.map { [$0] } ?? [])
    }

    var leftOut: String? {
        ignored == 0 ? nil : "The ignore rules leave \(counted(ignored, "note")) of the vault out of this folder."
    }

    /// Nil if nothing moved.
    var summary: String? {
        let parts = [
            (uploaded, "\(uploaded) sent"), (downloaded, "\(downloaded) received"), (merged, "\(merged) merged"),
            (conflicts.count, counted(conflicts.count, "conflict copy", plural: "conflict copies")),
        ].filter { $0.0 > 0 }
        return parts.isEmpty ? nil : "Synced: " + parts.map(\.1).joined(separator: ", ") + "."
    }
}
