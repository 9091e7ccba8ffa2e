import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapSupport

/// `backup`.
struct BackupCommand: Sendable {
    let arguments: Arguments
    let console: Console
    let opener: VaultOpener

    func run() async throws {
        let file = try arguments.backupFile(0)
        let report = try await opener.openConnected().backUpFolder(to: file)
        (report.warnings + report.failures).forEach(console.warn)
        let json: JSON = [
            "file": .string(file.path), "notes": .number(report.notes), "unsent": .number(report.unsent),
            "size": .number(report.size),
        ]
        guard report.failures.isEmpty else {
            var failure = Failure(
                code: "incomplete", status: 1,
                message: "The backup in \(file.path.printable) lacks what is named above.")
            failure.fields = json.fields ?? []
            throw failure
        }
        try console.result(json, ["Backed up \(counted(report.notes, "note")) to \(file.path.printable)."])
    }
}
