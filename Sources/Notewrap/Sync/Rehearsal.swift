/// A pull that is undone again. What it downloads stays only as drafts.
package struct Rehearsal {
    let fetcher: LogFetcher
    let downloader: Downloader
    let applier: LogApplier
    let transaction: Transaction
    let locks: Locks
    let errand: Errand

    /// Runs `body` in a transaction that is never committed, as often as it turns out to need another download.
    ///
    /// - Parameter lock: Is held for each try, and not between them.
    /// - Parameter body: Gets a function that applies the relay's news.
    package func run<Value>(holding lock: StoreLock, _ body: (_ pull: () throws -> Void) throws -> Value) throws
        -> Value
    {
        let log = fetcher.log
        guard !log.isRevoked else { throw VaultError.revoked }
        let (branch, head) = try fetcher.relayLog.branch(after: log.chain)
        if head.sequence < log.chain.head.sequence { fetcher.warnOfLoss(after: head.sequence, isMended: false) }
        let supplier = DeferredSupplier(downloader, fork: log.chain.head.sequence)
        let said = errand.report
        return try supplier.supplying {
            errand.report = said
            var news: RelayBranch? = branch
            return try locks.holding(lock) {
                try transaction.rehearse {
                    try body {
                        if let news = news.take() { try log.accept(news.entries, slots: news.slots) }
                        try applier.apply(from: supplier)
                    }
                }
            }
        }
    }
}
