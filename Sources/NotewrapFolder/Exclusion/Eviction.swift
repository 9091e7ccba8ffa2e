import Notewrap

/// The job that removes excluded files. It asks the relay between two turns on the folder, with no lock held.
package struct Eviction {
    private let wanted: Exclusions
    private let stock: RelayStock
    private let transaction: Transaction
    private let locks: Locks
    private let errand: Errand
    private let openMirror: () throws -> Mirror?

    /// - Parameter wanted: Only the files that these match too are removed.
    /// - Parameter openMirror: Gives nil if no folder is attached.
    package init(of wanted: Exclusions, with jobs: Jobs, openMirror: @escaping () throws -> Mirror?) {
        self.wanted = wanted
        stock = jobs.stock
        transaction = jobs.store.transaction
        locks = jobs.store.locks
        errand = jobs.store.errand
        self.openMirror = openMirror
    }

    /// Run it after a sync.
    ///
    /// - Parameter obstacle: What stopped that sync. If the relay was out of reach, it is not tried again.
    package func run(after obstacle: VaultError? = nil) throws -> ExclusionReport {
        var report = ExclusionReport(obstacle: obstacle)
        let asked = try locks.holding(.folder) {
            try transaction.rehearse { try knownMirror(obstacle)?.evictor.survey(wanted).free.map(\.note) ?? [] }
        }
        let refusals = try refusals(of: asked, &report)
        try locks.holding(.folder) {
            try transaction.write {
                guard let mirror = try knownMirror(obstacle) else { return }
                try mirror.takeIn(deletions: .hold)
                let safe = try divide(mirror.evictor.survey(wanted), asked: asked, refusals, &report)
                let missed = try mirror.evictor.remove(safe, andFoldersIn: wanted)
                let stay = Set(missed.map(\.path))
                report.removed.removeAll(where: stay.contains)
                report.kept += missed
                try mirror.showChanges(deletions: .hold)
                try mirror.finish()
                errand.report.excluded = mirror.ledger.leftOut.excluded.reduce(0, +)
            }
        }
        return finished(report)
    }

    /// Says what `run` would do if nothing were sent first, and changes nothing.
    ///
    /// - Parameter prepare: Makes the changes that are to be tried.
    package func rehearse(prepare: () throws -> Void) throws -> ExclusionReport {
        var report = ExclusionReport()
        let found: (free: [FileBase], kept: [ExclusionReport.KeptFile]) = try locks.holding(.folder) {
            try transaction.rehearse {
                try prepare()
                guard let mirror = try knownMirror(nil) else { return ([], []) }
                try mirror.takeIn(deletions: .hold, touchingDisk: false)
                _ = try mirror.plan()
                errand.report.excluded = mirror.ledger.leftOut.excluded.reduce(0, +)
                return try mirror.evictor.survey(wanted)
            }
        }
        let asked = found.free.map(\.note)
        let refusals = try refusals(of: asked, &report)
        errand.report.excluded += divide(found, asked: asked, refusals, &report).count
        return finished(report)
    }

    private func knownMirror(_ obstacle: VaultError?) throws -> Mirror? {
        guard let mirror = try openMirror() else { return nil }
        guard mirror.ledger.knowsFolder else {
            throw obstacle
                ?? VaultError(
                    .failed, "No file was removed: the folder has yet to be compared with the vault. Sync first.")
        }
        return mirror
    }

    /// The notes that the relay does not vouch for.
    private func refusals(of notes: [NoteRecord], _ report: inout ExclusionReport) throws
        -> [NoteID: ExclusionReport.Reason]
    {
        if report.obstacle?.isOutOfReach != true {
            do {
                let confirmed = try stock.confirmed(notes)
                return Dictionary(notes.filter { !confirmed.contains($0.id) }.map { ($0.id, .relayLacks) }) { $1 }
            } catch {
                guard let failure = VaultError.explaining(error) as? VaultError, failure.isOutOfReach else {
                    throw error
                }
                report.obstacle = failure
            }
        }
        return Dictionary(notes.map { ($0.id, .offline) }) { $1 }
    }

    /// Returns the files that are safe, and enters all in the report.
    private func divide(
        _ found: (free: [FileBase], kept: [ExclusionReport.KeptFile]), asked: [NoteRecord],
        _ refusals: [NoteID: ExclusionReport.Reason], _ report: inout ExclusionReport
    ) -> [FileBase] {
        let unchanged = Set(asked)
        var safe: [FileBase] = []
        report.kept = found.kept
        for base in found.free {
            if let reason = unchanged.contains(base.note) ? refusals[base.note.id] : .changed {
                report.kept.append(ExclusionReport.KeptFile(path: base.note.version.path, reason: reason))
            } else {
                safe.append(base)
            }
        }
        report.removed = safe.map(\.note.version.path)
        return safe
    }

    private func finished(_ report: ExclusionReport) -> ExclusionReport {
        var whole = report
        whole.kept.sort { $0.path < $1.path }
        whole.sync = errand.report
        return whole
    }
}

extension VaultError {
    var isOutOfReach: Bool { [.relayUnreachable, .relayBusy, .proxyRefused, .relayKeyChanged].contains(code) }
}
