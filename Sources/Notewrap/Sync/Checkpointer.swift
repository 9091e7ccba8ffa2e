import NotewrapProtocol

/// Writes checkpoints, from which a new device can start.
struct Checkpointer {
    let appender: Appender
    let index: NoteIndex
    let history: History
    let repacker: Repacker
    let transaction: Transaction
    let environment: Environment

    /// Writes one if replaying would cost a new device twice as much as a fresh one, or lead it astray. Nothing depends
    /// on it, so what goes wrong at the relay is left to a later sync.
    ///
    /// - Parameter hasWritten: It is left to devices that have, so that those that only watch do not all race to do it.
    func writeIfDue(hasWritten: Bool) throws {
        guard !appender.log.isReadOnly else { return }
        guard hasWritten || history.coverage.owesCheckpoint, let versions = try transaction.read(dueVersions) else {
            return
        }
        do {
            let manifest = try repacker.checkpoint(of: versions, epoch: appender.log.chain.keyring.epoch)
            let blobs = try appender.announceBlobs(of: manifest)
            let body = try appender.maker.body(of: manifest)
            try appender.submit([appender.maker.checkpoint(body, revision: history.coverage.applied, blobs: blobs)])
            environment.observe(.wroteCheckpoint)
        } catch is Refusal {
            return
        } catch let error as VaultError where [.relayUnreachable, .proxyRefused, .invalidInput].contains(error.code) {
            return
        }
    }

    private func dueVersions() throws -> [NoteID: NoteVersion]? {
        let fresh = ReplayCost.entry + index.noteCount * ReplayCost.note + index.noteBytes
        let isWorthIt = history.coverage.backlog - fresh >= max(fresh, environment.checkpointSaving)
        guard isWorthIt || history.coverage.owesCheckpoint, index.noteCount <= Manifest.changeLimit,
            index.noteBytes <= Manifest.contentLimit, try index.isAllSent
        else { return nil }
        return try index.versions()
    }
}
