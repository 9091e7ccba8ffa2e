/// Brings this device and the relay up to date with each other.
package struct Sync {
    let pull: Pull
    let push: Push
    let checkpointer: Checkpointer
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

    /// What follows the last push.
    package func finish() throws {
        try checkpointer.writeIfDue(hasWritten: errand.report.uploaded > 0)
        try housekeeping.dropLeftovers {
            try news.announce()
            try health.noteFinish(failures: errand.report.failures)
            try brake.forgetOld()
            try wastebasket.tidy(brake: brake)
        }
        if let shortage = push.shortage { throw shortage }
    }
}
