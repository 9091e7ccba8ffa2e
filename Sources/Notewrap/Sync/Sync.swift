/// Brings this device and the relay up to date with each other.
package struct Sync {
    let pull: Pull
    let push: Push
    let checkpointer: Checkpointer
    let resupply: Resupply
    let keeper: AttachmentKeeper
    let news: MemberNews
    let health: SyncHealth
    let brake: Brake
    let wastebasket: Wastebasket
    let housekeeping: Housekeeping
    let errand: Errand

    package func run(vetting: @escaping Push.Vetting = { try $0([]) }) throws {
        try pull.run()
        try push.run(vetting: vetting)
        try finish()
    }

    /// For a local vault, whose folder alone has been brought up to date. The caller commits.
    package func finishLocally() throws {
        try health.noteOutcome(failures: errand.report.failures)
        try wastebasket.tidy(brake: brake)
    }

    /// What follows the last push.
    ///
    /// - Parameter missing: Given by the sync of a folder: the notes whose attachments the relay could not give.
    package func finish(missingInFolder missing: [NotePath]? = nil) throws {
        try resupply.runIfDue()
        try checkpointer.writeIfDue(hasWritten: errand.report.uploaded > 0)
        let lost = try missing ?? keeper.fetchLacking()
        if missing != nil || keeper.folder.path == nil { try keeper.shed() }
        let hasPruned = try housekeeping.dropLeftovers {
            try news.announce()
            try health.noteFinish(failures: errand.report.failures)
            try brake.forgetOld()
            try wastebasket.tidy(brake: brake)
        }
        // The prune may have moved attachments to other blobs.
        if hasPruned { _ = try keeper.fetchLacking() }
        guard lost.isEmpty else { throw VaultError.attachmentsMissing(lost.map(\.description)) }
        if let shortage = push.shortage { throw shortage }
    }
}
