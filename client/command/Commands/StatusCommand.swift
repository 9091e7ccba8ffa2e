import FoundationEssentials
import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapKeyStore
import NotewrapSupport
import NotewrapSystem

/// `status`.
struct StatusCommand: Sendable {
    static let check: Option = Option("check", summary: "Exit with 1 unless the notes are safe.")

    /// What there is to say of one vault.
    struct Assessment {
        let json: JSON
        let lines: [String]
        /// The first reason why not everything is safe.
        let risk: String?
    }

    let arguments: Arguments
    let console: Console
    let opener: VaultOpener

    func run() async throws {
        let found: Assessment = try await assess()
        try console.result(found.json, found.lines)
        if arguments.has(Self.check), let risk = found.risk { throw Self.notSafe(risk) }
    }

    static func notSafe(_ reason: String) -> Failure {
        var failure: Failure = Failure(code: "not_safe", status: 1, message: "Not everything is safe. " + reason)
        failure.hasPrintedJSON = true
        return failure
    }

    func assess() async throws -> Assessment {
        let vault = try await opener.open()
        let (status, report) = try await vault.statusWithFolder()
        var warnings = report.warnings + report.failures
        let folder = try await vault.folder?.path
        let provider = vault.keyProvider
        let unshown = try await vault.unshownCodes()
        let credentials = status.credentials - unshown.count
        var verdict = Verdict(status, unshownCodes: unshown, folder: report)
        if status.isRevoked { warnings.append(VaultError.revoked.message) }
        for code in unshown where !code.isReplaced {
            let remedy: String = credentials > 0 ? " To replace it: notewrap credential add recovery-code" : ""
            warnings.append(Verdict.problem(with: code) + remedy)
        }
        if credentials == 0, status.isConnected {
            warnings.append("\(Verdict.noCredential) To go on, \(Verdict.startAgain)")
        }
        if credentials == 1, status.isConnected {
            warnings.append(
                "Only one credential is left. Lose it, and no new device can join: notewrap credential add recovery-code"
            )
        }
        for device in try await vault.devices() where device.hasLeft {
            warnings.append("The \(device.title) has logged out. If it may have kept the key: notewrap key rotate")
            verdict.advise("The \(device.title) has logged out, and may have kept the key.", "notewrap key rotate")
        }
        if try await vault.hasUnfinishedKeyChange {
            warnings.append("A change of the storage key was interrupted. To finish it: notewrap key rotate-storage")
            verdict.advise("A change of the storage key was interrupted.", "notewrap key rotate-storage")
        }
        if provider.protection == .none {
            verdict.advise("This device's key is in an unprotected file.", "notewrap key move-store auto")
        }
        let account = "\(status.account) at \(status.relay)" + (status.isReadOnly ? ", read-only" : "")
        let isWatched: Bool = vault.isWatched
        let name: String? = try arguments.shelf().entry(at: arguments.home())?.name
        verdict.rewordRemedies { console.namingVault(in: $0) }
        let nameRow: [[String]] = console.vault.map { [["Vault", $0]] } ?? []
        let rows: [[String]] = [
            ["Account", status.isConnected ? account : "none"],
            ["Folder", folder?.printable ?? "none"],
            ["Notes", "\(status.notes)" + (report.excluded == 0 ? "" : " (\(report.excluded) excluded here)")],
            ["Unsent", status.pending == 0 ? "none" : "\(status.pending)"],
            ["Conflicts", status.conflicts == 0 ? "none" : "\(status.conflicts)"],
            ["Last sync", status.lastSync?.localTime ?? "never"],
            ["Watcher", isWatched ? "running" : "not running"],
            ["Fingerprint", status.isConnected ? status.fingerprint : "none"],
            ["Key epoch", "\(status.epoch)"],
            ["Key store", provider.summary],
        ]
        // On a terminal the verdict says it all.
        if console.wantsJSON || !File.standardOutput.isTerminal { warnings.forEach(console.warn) }
        return Assessment(
            json: [
                "vault": JSON(name), "watching": .bool(isWatched), "connected": .bool(status.isConnected),
                "relay": .string(status.relay), "account": .string(status.account), "folder": JSON(folder),
                "relayKey": JSON(status.relayKey?.description), "used": status.used.map(JSON.number) ?? .null,
                "quota": status.quota.map(JSON.number) ?? .null,
                "fingerprint": .string(status.fingerprint), "revision": .number(status.revision),
                "epoch": .number(status.epoch),
                "notes": .number(status.notes), "pending": .number(status.pending),
                "conflicts": .number(status.conflicts),
                "credentials": .number(credentials), "revoked": .bool(status.isRevoked),
                "readOnly": .bool(status.isReadOnly), "keyStore": .string(provider.name),
                "keyProtection": .string(provider.protection.rawValue), "lastSync": JSON(status.lastSync),
                "lastError": status.lastFailure.map(JSON.init) ?? .null, "ignored": .number(report.ignored),
                "excluded": .number(report.excluded),
                "withheld": .number(report.withheld), "waiting": .array(report.waiting.map { .object(JSON.path($0)) }),
                "warnings": JSON(warnings), "safe": .bool(verdict.isSafe),
                "risks": .array(verdict.risks.map(JSON.init)), "advice": .array(verdict.advice.map(JSON.init)),
            ],
            lines: Self.lines(of: verdict) + [""] + Console.table(nameRow + rows + Self.relayRows(of: status)),
            risk: verdict.risks.first?.problem)
    }

    private static func relayRows(of status: VaultStatus) -> [[String]] {
        var rows: [[String]] = []
        if let key = status.relayKey { rows.append(["Relay's key", key.description]) }
        if let used = status.used, let quota = status.quota {
            rows.append(["Used", "\(used.asSize) of \(quota.asSize)"])
        }
        return rows
    }

    private static func lines(of verdict: Verdict) -> [String] {
        func lines(_ findings: [Verdict.Finding]) -> [String] {
            findings.prefix(Console.lineLimit).flatMap {
                ["  " + $0.problem, "    To do: " + Colour.bold.paint($0.remedy, for: .standardOutput)]
            } + (findings.count > Console.lineLimit ? ["  And \(findings.count - Console.lineLimit) more."] : [])
        }
        let heading = verdict.advice.isEmpty ? [] : [Colour.yellow.paint("Worth your attention:", for: .standardOutput)]
        return [(verdict.isSafe ? Colour.green : .red).paint(verdict.headline, for: .standardOutput)]
            + lines(verdict.risks) + heading + lines(verdict.advice)
    }
}

extension JSON {
    fileprivate init(_ finding: Verdict.Finding) {
        self = ["problem": .string(finding.problem), "remedy": .string(finding.remedy)]
    }
}
