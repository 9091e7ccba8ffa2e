import Synchronization

/// How far one watch has been told of the feed.
package final class FeedPlace: Sendable {
    private let next: Mutex<Int?> = Mutex(nil)

    package init() {}

    /// Nil until the watch has begun.
    var value: Int? {
        get { next.withLock { $0 } }
        set { next.withLock { $0 = newValue } }
    }
}

/// Makes a sync's report. It has whatever any sync or job has brought in since the last one, in any process.
package struct SyncReporter {
    let feed: Feed
    let health: SyncHealth
    let transaction: Transaction
    let errand: Errand

    /// Runs a sync. Its error tells what had been done by then, and `status` remembers it.
    ///
    /// - Parameter place: For a watch, which also hears what other syncs have reported.
    package func reporting(to place: FeedPlace? = nil, _ sync: () throws -> Void) throws -> SyncReport {
        do {
            try sync()
        } catch {
            guard var failure = VaultError.explaining(error) as? VaultError else { throw error }
            try? transaction.discard()
            try? transaction.write(durable: false) { try health.note(failure) }
            failure.report = (try? take(place)) ?? errand.report
            throw failure
        }
        return try take(place)
    }

    private func take(_ place: FeedPlace?) throws -> SyncReport {
        let (report, end) = try transaction.read {
            let unreported = try feed.unreported
            let start = min(place?.value ?? unreported, unreported)
            return (try feed.news(from: start, addedTo: errand.report), try feed.end)
        }
        place?.value = end
        // If this fails, the next sync says it all again.
        if try feed.unreported < end { try? transaction.write(durable: false) { try feed.noteReported(upTo: end) } }
        return report
    }
}
