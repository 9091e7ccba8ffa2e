import NotewrapProtocol

/// Writes checkpoints, from which a new device can start.
struct Checkpointer {
    let appender: Appender
    let index: NoteIndex
    let history: History
    let repacker: Repacker
    let placements: Placements
    let citations: Citations
    let duties: AttachmentDuties
    let transaction: Transaction
    let environment: Environment

    /// Writes one if replaying would cost a new device twice as much as a fresh one, or lead it astray. Nothing depends
    /// on it, so what goes wrong at the relay is left to a later sync.
    ///
    /// - Parameter hasWritten: It is left to devices that have, so that those that only watch do not all race to do it.
    func writeIfDue(hasWritten: Bool) throws {
        guard !appender.log.isReadOnly else { return }
        guard try hasWritten || isOwed(), let versions = try transaction.read(dueVersions) else {
            return
        }
        do {
            let manifest = try repacker.checkpoint(
                of: versions, elsewhere: placements.restating(versions), epoch: appender.log.chain.keyring.epoch)
            let blobs = try appender.announceBlobs(of: manifest)
            let body = try appender.maker.body(of: manifest)
            try appender.submit([appender.maker.checkpoint(body, revision: history.coverage.applied, blobs: blobs)])
            environment.observe(.wroteCheckpoint)
            try duties.commit { ($0.wantsCheckpoint, $0.owesCheckpoint) = (false, false) }
        } catch is Refusal {
            return
        } catch let error as VaultError
            where [.relayUnreachable, .proxyRefused, .relayKeyChanged, .invalidInput].contains(error.code)
        {
            return
        }
    }

    private func isOwed() throws -> Bool { try history.coverage.owesCheckpoint || duties.value.owesCheckpoint }

    private func dueVersions() throws -> [NoteID: NoteVersion]? {
        let fresh = ReplayCost.entry + index.noteCount * ReplayCost.note + index.noteBytes
        let isWorthIt = history.coverage.backlog - fresh >= max(fresh, environment.checkpointSaving)
        // Only history has a damaged note's last good version, so a new device should replay it.
        guard try isOwed() || ((isWorthIt || duties.value.wantsCheckpoint) && citations.damaged().isEmpty),
            index.noteCount <= Manifest.changeLimit,
            index.noteBytes <= Manifest.contentLimit, try index.isAllSent
        else { return nil }
        return try index.versions()
    }
}
