import NotewrapStore
import NotewrapSupport

/// The last look at what is sent and shown, and at what must wait.
struct LastLook {
    let root: any FolderDirectory
    let ledger: FolderLedger
    let findings: Findings
    let ruleKeeper: RuleKeeper
    let withholder: Withholder
    let planner: StepPlanner
    let brake: Brake
    let errand: Errand
    let environment: Environment
    let pace: Pace?

    /// Finds what a sync would leave out or wait for, and reports it. It changes no file.
    func survey() throws -> [Step] {
        try withholder.takeBack(touchingDisk: false)
        let steps = try planner.plan()
        let blocked = Set(try planner.blockedByPrograms(steps))
        reportWhatWaits()
        return steps.filter { !blocked.contains($0.path) }
    }

    /// The last look at the unsent changes, with the rules that the pull brought. Returns those that must wait.
    func vet() throws -> Set<NoteID> {
        ruleKeeper.lookAgain()
        _ = try ruleKeeper.sieve()
        let wasVetted = ledger.keptBack?.isVetted == true
        try withholder.takeBack()
        if !wasVetted { try ledger.commit() }
        guard let pace, case let suspects = try brake.waiting(), !suspects.isEmpty,
            pace.isDamageGoingOn(count: try brake.casualties().count, now: environment.clock.now)
        else { return findings.postponed }
        findings.postponed.formUnion(suspects.map(\.id))
        return findings.postponed
    }

    func reportWhatWaits() {
        errand.report.ignored = ledger.leftOut.ignored.reduce(0, +)
        errand.report.excluded = ledger.leftOut.excluded.reduce(0, +)
        errand.report.withheld = findings.withheld.count + ledger.leftOut.barred.reduce(0, +)
        errand.report.waiting = findings.waiting.sorted()
        if case let count = errand.report.withheld, count > 0 {
            let examples = findings.withheld.sorted().prefix(3).map(\.description).joined(separator: ", ")
            let why =
                findings.withheld.isEmpty
                ? "a ! line from another device brings back what is ignored by default, such as .git."
                : "ignore rules that held here were loosened elsewhere, or a folder has moved from under them: "
                    + examples + (count > min(findings.withheld.count, 3) ? " and more." : ".")
            errand.report.warn(
                "\(count) \(count == 1 ? "file waits" : "files wait"), because \(why)", about: .withheld)
        }
        for path in errand.report.waiting {
            let isLeftOpen = (try? root.directory(path.parent)).map { DatabaseFiles.isAbandoned(path.name, in: $0) }
            errand.report.warn(
                isLeftOpen == true
                    ? "\(path) waits: it is a database that was not closed. Open it once, with its program or sqlite3."
                    : "\(path) waits: another program is using it.", about: .inUse)
        }
        if !findings.waiting.isEmpty { pace?.waitForFileInUse() }
    }
}
