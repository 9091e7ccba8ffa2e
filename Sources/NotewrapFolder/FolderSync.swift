import Notewrap

/// The order in which the folder, the vault and the relay are brought into step.
///
/// It takes the folder's lock for a turn at a time, and talks to the relay only between turns.
package final class FolderSync {
    private let mirror: Mirror
    private let pull: Pull
    private let push: Push
    private let earlyUpload: EarlyUpload
    private let sync: Sync
    private let downloads: FolderDownloads
    private let history: History
    private let index: NoteIndex
    private let transaction: Transaction
    private let locks: Locks
    private let deletions: Mirror.Deletions
    private let isConnected: Bool
    /// `Transaction.reloads` as it was when the mirror was last up to date.
    private var reloads: Int

    /// - Parameter mirror: Has just been made, with no transaction since.
    package convenience init(_ mirror: Mirror, with jobs: Jobs, allowingDeletions: Bool) {
        self.init(mirror, with: jobs, deletions: allowingDeletions ? .allow : .brake)
    }

    init(_ mirror: Mirror, with jobs: Jobs, deletions: Mirror.Deletions) {
        self.mirror = mirror
        pull = jobs.pull
        push = jobs.push
        earlyUpload = jobs.earlyUpload
        sync = jobs.sync
        downloads = FolderDownloads(inbox: mirror.supply.inbox, jobs: jobs)
        history = jobs.store.history
        index = jobs.store.index
        transaction = jobs.store.transaction
        locks = jobs.store.locks
        self.deletions = deletions
        isConnected = jobs.store.isConnected
        reloads = transaction.reloads
    }

    /// Runs a sync, and again if its folder stops being the one that it began with.
    package static func restarting(_ sync: () throws -> Void) throws {
        for _ in 0..<Mirror.rounds {
            do {
                return try sync()
            } catch is FolderChanged {
                continue
            }
        }
        throw VaultError(.failed, "Another process kept changing the folder while this sync ran. Sync again.")
    }

    package func run() throws {
        guard isConnected else { return try runLocally() }
        if !mirror.ledger.knowsFolder {
            // Telling an old copy of a note from an edit takes the history that this device may lack.
            let hasFiles = try mirror.ledger.root.names().contains { $0 != NotePath.markerName }
            let coverage = history.coverage
            try pull.run(replayingAll: hasFiles && (coverage.applied == 0 || !coverage.isWhole), durable: hasFiles)
            try scan()
            try pull.run()
        } else {
            try pull.run(after: scan)
        }
        for round in 1...Mirror.rounds {
            if round > 1 { try scan() }
            if try exchangeChanges(isLast: round == Mirror.rounds) { break }
            // What was in the way may have raised no event.
            mirror.intake.lookout?.forget()
        }
        try turn(conclude)
        try downloads.tidy()
        try sync.finish(missingInFolder: downloads.missing)
    }

    /// Writes the attachments that an offline command had to leave, and sends nothing.
    package func fetchWhatWaits() throws {
        guard mirror.ledger.knowsFolder else { return }
        for _ in 1...Mirror.rounds {
            if try turn(scanning: true, mirror.outflow.writeOut), try download() { break }
        }
        try turn(conclude)
        try downloads.tidy()
        guard downloads.missing.isEmpty else {
            throw VaultError.attachmentsMissing(downloads.missing.map(\.description))
        }
    }

    /// The same steps, but for those that need a relay.
    private func runLocally() throws {
        for _ in 1...Mirror.rounds {
            if try turn(scanning: true, mirror.outflow.writeOut) { break }
            mirror.intake.lookout?.forget()
        }
        try turn {
            _ = try mirror.lastLook.vet()
            try conclude()
            try sync.finishLocally()
        }
    }

    private func conclude() throws {
        try mirror.supply.noteStoredOnes()
        try mirror.ledger.updateMarker()
        mirror.lastLook.reportWhatWaits()
    }

    /// False if the folder must be scanned again.
    private func exchangeChanges(isLast: Bool) throws -> Bool {
        let wasSettled = try turn(mirror.outflow.writeOut)
        try push.run { [self] choose in try turn { try choose(mirror.lastLook.vet()) } }
        let isSettled = try turn {
            try (wasSettled || index.unmirrored != .none) && mirror.outflow.writeOut() && wasSettled
        }
        // A file that never holds still must not keep the attachments out.
        return try (isSettled || isLast) && download() && push.overtaken.isEmpty
    }

    private func download() throws -> Bool { try downloads.run { try turn(mirror.outflow.writeOut) } }

    private func scan() throws { try turn(scanning: true) {} }

    /// A turn begins with a scan if another process has worked on the folder since the last.
    private func turn<Value>(scanning: Bool = false, _ body: () throws -> Value) throws -> Value {
        try earlyUpload.finishing {
            try locks.holding(.folder) {
                try transaction.write(durable: false) {
                    let isDisturbed = try transaction.reloads != reloads && mirror.reload()
                    if scanning || isDisturbed {
                        try mirror.intake.takeIn(deletions: deletions, whileSealing: earlyUpload.sending)
                    }
                    let value = try body()
                    try mirror.finish()
                    reloads = transaction.reloads
                    return value
                }
            }
        }
    }
}
