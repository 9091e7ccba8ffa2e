import FoundationEssentials
import Notewrap
import NotewrapCommandLine
import NotewrapSupport

/// `extract`. It needs no state directory.
struct ExtractCommand: Sendable {
    let arguments: Arguments
    let console: Console
    let credentials: CredentialSource

    func run() async throws {
        let source = try arguments.backupFile(0)
        let target = try URL(argument: arguments.operands[1])
        let backup: Backup
        do {
            backup = try await Backup.open(source, account: arguments[Options.account])
        } catch let error as VaultError where error.code == .accountRequired {
            var failure = Failure(error)
            failure.status = 2
            failure.advice = ["Add \(Options.account.spelling) NAME."]
            throw failure
        }
        let report = try await credentials.use(account: backup.account, purpose: "open the backup") { credential in
            try await backup.extract(to: target, using: credential) { [console] in
                console.progressBar?.update("Writing", completed: $0.completedBytes, total: $0.totalBytes)
            }
        }
        try show(report, account: backup.account, in: target)
    }

    /// Names every note that is wanting, however many: the user has no other way to learn which they are.
    private func show(_ report: ExtractionReport, account: String, in target: URL) throws {
        report.warnings.forEach(console.warn)
        for path in report.lost { console.tell("lost: \(path)") }
        for path in report.possiblyOutdated { console.tell("possibly outdated: \(path)") }
        for note in report.unwritten { console.tell("not written: \(note.path): \(note.reason)") }

        func list(_ paths: [NotePath]) -> JSON { .array(paths.map { .object(JSON.path($0)) }) }
        let json: JSON = [
            "account": .string(account), "revision": .number(report.revision),
            "time": report.time.map { JSON($0) } ?? .null, "notes": .number(report.notes),
            "lost": list(report.lost), "possiblyOutdated": list(report.possiblyOutdated),
            "unwritten": list(report.unwritten.map(\.path)),
            "ignoredEntries": .array(report.ignoredEntries.map(JSON.number)),
        ]
        let summary =
            "Extracted \(counted(report.notes, "note")) to \(target.path.printable), as of "
            + (report.time?.localTime ?? "revision \(report.revision)") + "."
        guard !report.isComplete else { return try console.result(json, [summary]) }

        let wanting = [
            (report.lost.count, "lost"), (report.possiblyOutdated.count, "possibly outdated"),
            (report.unwritten.count, "not written"),
        ].filter { $0.0 > 0 }.map { "\($0.0) \($0.1)" }
        var failure = Failure(
            code: report.isDamaged ? VaultError.Code.backupDamaged.rawValue : "incomplete", status: 1,
            message: (report.isDamaged ? "The backup is damaged. " : "") + summary
                + (wanting.isEmpty ? "" : " Named above: \(wanting.joined(separator: ", ")).")
        )
        if report.isDamaged {
            let isHarmless = report.lost.isEmpty && report.possiblyOutdated.isEmpty && report.warnings.isEmpty
            failure.advice.append(
                isHarmless ? "The damage cost no note. Make a new backup." : "Look for the rest in another backup.")
        }
        if !report.unwritten.isEmpty { failure.advice.append("Extract to an empty directory that has room.") }
        failure.fields = json.fields ?? []
        throw failure
    }
}
