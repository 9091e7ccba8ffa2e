import Notewrap

/// The lines that a watcher prints for one vault, and its totals. What is still wrong in the next round is not said again.
struct WatchLog {
    private(set) var total: SyncReport = SyncReport()
    private let console: Console
    private var standing: Set<String> = []
    private var interruption: VaultError.Code?
    private var isFirst: Bool = true

    init(console: Console) { self.console = console.timed }

    mutating func note(_ event: WatchEvent) {
        switch event {
        case .synced(let report): noteSuccess(report)
        case .interrupted(let error): noteFailure(error)
        }
    }

    private mutating func noteSuccess(_ whole: SyncReport) {
        var report: SyncReport = whole
        report.typedWarnings.removeAll { standing.contains($0.text) }
        report.failures.removeAll(where: standing.contains)
        console.tell(report)
        let isUpToDate: Bool = whole.failures.isEmpty && whole.withheld == 0 && whole.waiting.isEmpty
        let start: String = (isUpToDate ? "Up to date. " : "") + "Watching for changes."
        if let line = report.summary ?? (isFirst || interruption != nil ? start : nil) { console.tell(line) }
        standing = Set(whole.warnings + whole.failures)
        interruption = nil
        isFirst = false
        add(report)
        total.ignored = report.ignored
        total.excluded = report.excluded
        total.withheld = report.withheld
        total.waiting = report.waiting
    }

    private mutating func noteFailure(_ error: VaultError) {
        var failure: Failure = Failure(error)
        if var report = failure.report.take() {
            report.typedWarnings.removeAll { $0.concern != .news }
            report.failures = []
            console.tell(report)
            add(report)
        }
        guard exchange(&interruption, with: error.code) != error.code else { return }
        guard error.code != .noVault else { return console.tell("It has left this device, and is no longer watched.") }
        if error.code == .keyUnavailable { failure.advice = [] }
        failure.advice.append(error == .keyStoreLocked ? "To go on: notewrap unlock" : "Trying again until it works.")
        console.report(failure, isFinal: false)
    }

    private mutating func add(_ later: SyncReport) {
        total.uploaded += later.uploaded
        total.downloaded += later.downloaded
        total.merged += later.merged
        total.conflicts += later.conflicts
    }
}
