/// Puts together the jobs that talk to the relay for one `Store`, and gives each what it uses.
package final class Jobs {
    package let store: Store
    package let link: RelayLink
    /// These two remember something from one step, or one sync, to the next.
    package private(set) lazy var push: Push = Push(
        pull: pull, carrier: carrier, index: store.index, brake: store.brake, transaction: store.transaction,
        keptChanges: { [store] in store.keptChanges })
    package private(set) lazy var earlyUpload: EarlyUpload = EarlyUpload(link: link, store: store)

    package init(_ store: Store, network: Network = .system, connection: RelayClient? = nil) {
        self.store = store
        link = RelayLink(store, network: network, connection: connection)
    }

    /// Runs one operation that may talk to the relay, alone among such operations.
    package func perform<Value>(cancellation: Cancellation = Cancellation(), _ operation: () throws -> Value) throws
        -> Value
    {
        try store.perform(as: .sync, cancellation: cancellation) {
            defer { link.keepWhatWasLearnt() }
            return try operation()
        }
    }

    package var pull: Pull {
        Pull(
            link: link, fetcher: fetcher, refill: refill, downloader: downloader, applier: store.applier,
            errand: store.errand)
    }

    package var sync: Sync {
        Sync(
            pull: pull, push: push, checkpointer: checkpointer, resupply: resupply, keeper: attachmentKeeper,
            news: store.memberNews, health: store.health,
            brake: store.brake, wastebasket: store.wastebasket, housekeeping: store.housekeeping, errand: store.errand)
    }

    package var reporter: SyncReporter {
        SyncReporter(feed: store.feed, health: store.health, transaction: store.transaction, errand: store.errand)
    }

    package var rehearsal: Rehearsal {
        Rehearsal(
            fetcher: fetcher, downloader: downloader, applier: store.applier, transaction: store.transaction,
            locks: store.locks, errand: store.errand)
    }

    package var membership: Membership {
        Membership(
            pull: pull, log: store.log, editor: store.keyringEditor, rosters: store.rosters,
            environment: store.environment)
    }

    package var repair: Repair {
        Repair(pull: pull, relayLog: relayLog, forkMerge: store.forkMerge, account: store.identity.account)
    }

    package var pruning: Pruning {
        Pruning(
            pull: pull, appender: appender, history: store.history, contents: store.contents, repacker: store.repacker,
            attachments: PruneAttachments(resupply: resupply, push: push, restorer: store.restorer),
            keeper: attachmentKeeper,
            housekeeping: store.housekeeping, environment: store.environment)
    }

    package var verify: Verify {
        Verify(
            pull: pull, relayLog: relayLog, history: store.history, index: store.index, contents: store.contents,
            audit: audit, feed: store.feed, transaction: store.transaction, errand: store.errand)
    }

    package var stock: RelayStock {
        RelayStock(link: link, contents: store.contents, placements: store.placements, duties: store.attachmentDuties)
    }

    private var relayLog: RelayLog { RelayLog(link: link, log: store.log) }

    private var fetcher: LogFetcher {
        LogFetcher(link: link, log: store.log, relayLog: relayLog, history: store.history, errand: store.errand)
    }

    private var downloader: Downloader {
        Downloader(link: link, log: store.log, contents: store.contents, environment: store.environment)
    }

    private var uploader: Uploader {
        Uploader(link: link, entries: store.log.entries, progress: store.environment.progress)
    }

    private var refill: Refill {
        Refill(
            link: link, log: store.log, relayLog: relayLog, uploader: uploader, history: store.history,
            contents: store.contents, placements: store.placements, duties: store.attachmentDuties)
    }

    private var appender: Appender {
        Appender(
            link: link, log: store.log, sending: store.sending, maker: store.entryMaker, uploader: uploader,
            downloader: downloader, applier: store.applier)
    }

    var carrier: Carrier {
        Carrier(
            appender: appender, contents: store.contents, citations: store.citations, repacker: store.repacker,
            attachments: attachmentSender, errand: store.errand)
    }

    private var checkpointer: Checkpointer {
        Checkpointer(
            appender: appender, index: store.index, history: store.history, repacker: store.repacker,
            placements: store.placements, citations: store.citations, duties: store.attachmentDuties,
            transaction: store.transaction, environment: store.environment)
    }
}
