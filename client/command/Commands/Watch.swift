import FoundationEssentials
import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapSupport

/// `sync --watch`.
struct Watch: Sendable {
    let vault: Vault
    let console: Console
    let allowsDeletions: Bool
    let allowsUnignored: Bool

    /// Syncs until SIGTERM or SIGINT, then prints the totals.
    func run() async throws {
        let total = try await untilTerminated { try await follow() }
        // A round that was under way stops at its next safe point, and this waits for it.
        await vault.dropKeys()
        try console.result(JSON(total), [])
    }

    private func follow() async throws -> SyncReport {
        var total = SyncReport()
        // What is still wrong in the next round is not said again.
        var standing: Set<String> = []
        var interruption: VaultError.Code?
        var isFirst = true
        let events = vault.watchFolder(allowingDeletions: allowsDeletions, allowingUnignored: allowsUnignored)
        for try await event in events {
            switch event {
            case .synced(var report):
                let isWhole = report.failures.isEmpty && report.withheld == 0 && report.waiting.isEmpty
                let problems = Set(report.warnings + report.failures)
                report.typedWarnings.removeAll { standing.contains($0.text) }
                report.failures.removeAll(where: standing.contains)
                console.tell(report)
                let start = (isWhole ? "Up to date. " : "") + "Watching for changes."
                if let line = report.summary ?? (isFirst || interruption != nil ? start : nil) {
                    console.tell("\(Date().localTime) \(line)")
                }
                standing = problems
                interruption = nil
                isFirst = false
                total.add(report)
                total.ignored = report.ignored
                total.excluded = report.excluded
                total.withheld = report.withheld
                total.waiting = report.waiting
            case .interrupted(let error):
                var failure = Failure(error)
                if var report = failure.report.take() {
                    report.typedWarnings.removeAll { $0.concern != .news }
                    report.failures = []
                    console.tell(report)
                    total.add(report)
                }
                failure.advice.append("Trying again until it works.")
                if error.code == .keyUnavailable { failure.advice = ["To go on: notewrap unlock"] }
                if interruption != error.code { console.report(failure, isFinal: false) }
                interruption = error.code
            }
        }
        return total
    }
}

extension SyncReport {
    fileprivate mutating func add(_ later: SyncReport) {
        uploaded += later.uploaded
        downloaded += later.downloaded
        merged += later.merged
        conflicts += later.conflicts
    }
}
