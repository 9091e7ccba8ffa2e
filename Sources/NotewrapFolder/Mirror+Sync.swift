import Notewrap
import NotewrapSupport

/// The order in which the folder, the vault and the relay are brought into step.
extension Mirror {
    /// How often one sync goes round again for files that changed while it ran.
    private static let rounds: Int = 3

    /// - Parameter isFolderQuiet: A watcher has heard of no change since the last scan, so none is made unless a file
    ///   turns out to have changed after all.
    package func sync(allowDeletions: Bool, isFolderQuiet: Bool = false) throws {
        // Telling an old copy of a note from an edit takes the history that this device may lack.
        if !knowsFolder {
            let hasFiles = try root.names().contains { $0 != NotePath.markerName }
            try replica.pull(replayingAll: hasFiles && (replica.state.applied == 0 || !replica.hasWholeHistory))
        }
        func scan() throws { try takeIn(deletions: allowDeletions ? .allow : .brake, isSyncing: true) }
        for round in 1...Self.rounds {
            if round > 1 {
                try scan()
            } else if !knowsFolder {
                try scan()
                try replica.pull()
            } else if try !isFolderQuiet || intents.get() != nil {
                try replica.pull(after: scan)
            } else {
                try replica.pull()
            }
            var isSettled = try writeOut()
            try replica.push(vetting: vet)
            if isSettled || replica.state.unmirrored != .none { isSettled = try writeOut() && isSettled }
            if isSettled { break }
        }
        try updateMarker()
        reportWhatWaits()
        try replica.finishSync()
    }

    /// Finds what a sync would leave out or wait for, and reports it. It changes no file.
    package func survey() throws -> [Step] {
        try takeBack(touchingDisk: false)
        let steps = try plan()
        let blocked = Set(try blockedByPrograms(steps))
        reportWhatWaits()
        return steps.filter { !blocked.contains($0.path) }
    }

    /// The last look at the unsent changes, with the rules that the pull brought.
    private func vet() throws {
        currentSieve = nil
        _ = try sieve()
        let wasVetted = keptBack?.isVetted == true
        try takeBack()
        if !wasVetted { try commit() }
        guard let pace, case let suspects = try replica.brake.waiting(), !suspects.isEmpty,
            pace.isDamageGoingOn(count: try replica.brake.casualties().count, now: replica.environment.clock.now)
        else { return }
        replica.postponed.formUnion(suspects.map(\.id))
    }

    private func reportWhatWaits() {
        replica.report.ignored = leftOut.ignored.reduce(0, +)
        replica.report.withheld = withheld.count + leftOut.barred.reduce(0, +)
        replica.report.waiting = waiting.sorted()
        if case let count = replica.report.withheld, count > 0 {
            let examples = withheld.sorted().prefix(3).map(\.description).joined(separator: ", ")
            let why =
                withheld.isEmpty
                ? "a ! line from another device brings back what is ignored by default, such as .git."
                : "ignore rules that held here were loosened elsewhere, or a folder has moved from under them: "
                    + examples + (count > min(withheld.count, 3) ? " and more." : ".")
            replica.report.warn(
                "\(count) \(count == 1 ? "file waits" : "files wait"), because \(why)", about: .withheld)
        }
        for path in replica.report.waiting {
            let isLeftOpen = (try? root.directory(path.parent)).map { DatabaseFiles.isAbandoned(path.name, in: $0) }
            replica.report.warn(
                isLeftOpen == true
                    ? "\(path) waits: it is a database that was not closed. Open it once, with its program or sqlite3."
                    : "\(path) waits: another program is using it.", about: .inUse)
        }
        if !waiting.isEmpty { pace?.waitForFileInUse() }
    }

    /// Brings the folder up to date with the vault, without the relay.
    package func showChanges(deletions: Deletions) throws {
        for _ in 1..<Self.rounds {
            if try writeOut() { break }
            try takeIn(deletions: deletions)
        }
        try updateMarker()
    }
}
