import Dispatch
import NotewrapProtocol
import Synchronization

/// Brings this device up to date with the relay.
package struct Pull {
    /// An older answer is asked for again, so that a long scan does not widen the race with other writers.
    private static let freshness: Duration = .seconds(2)

    let link: RelayLink
    let fetcher: LogFetcher
    let refill: Refill
    let downloader: Downloader
    let applier: LogApplier
    let errand: Errand

    private var log: VerifiedLog { fetcher.log }

    /// Extends the verified log, and changes no note. A relay that is only behind is given what it lacks.
    package func fetchLog(first: Result<LogPage, any Error>? = nil) throws {
        var first = first
        try link.racing {
            let head = try fetcher.fetch(first: first.take())
            guard head < log.chain.head.sequence else { return true }
            guard try !log.isReadOnly || !link.client().speaks(for: log.device.key) else {
                throw VaultError.cannotRefill
            }
            fetcher.warnOfLoss(after: head, isMended: true)
            try refill.sendAll(after: head)
            guard try fetcher.fetch() == log.chain.head.sequence else {
                throw VaultError.relayDamaged("it does not keep the entries that it is sent")
            }
            return true
        }
    }

    /// - Parameter replayingAll: Rebuilds the index from the oldest history that the relay has.
    /// - Parameter first: The answer to the first request, if that has been asked already.
    /// - Parameter durable: False for a caller whose own commits will follow.
    package func run(replayingAll: Bool = false, first: Result<LogPage, any Error>? = nil, durable: Bool = true) throws
    {
        try fetchLog(first: first)
        while true {
            let prune = log.chain.prune
            do {
                return try applier.apply(from: downloader, replayingAll: replayingAll, durable: durable)
            } catch let missing as Unavailable {
                // What was missing may have been pruned since the log was read.
                try fetchLog()
                guard log.chain.prune != prune else { throw missing }
            }
        }
    }

    /// As `run`, and gets the history from before the checkpoint that this device started from too.
    package func runWithHistory() throws { try run(replayingAll: !fetcher.history.coverage.isWhole) }

    /// Gets the history that this device lacks. If the relay cannot give it now, that is a warning, unless a revision
    /// is needed.
    package func fetchHistory(_ need: History.Need) throws {
        guard fetcher.history.lacks(need) else { return }
        do {
            try run(replayingAll: true)
        } catch {
            guard case .all = need, let failure = VaultError.explaining(error) as? VaultError,
                failure.code != .stateDamaged
            else { throw error }
            let oldest = fetcher.history.coverage.gaps.last?.end ?? 0
            errand.report.warn("Only the history since revision \(oldest) is on this device. \(failure.message)")
        }
    }

    /// Runs `work`, which must leave the log and the relay alone, and then pulls. It reaches the relay meanwhile, which
    /// hides a handshake and a round trip.
    package func run(after work: () throws -> Void) throws {
        guard downloader.environment.workers > 1, !log.isRevoked, let client = try? link.client() else {
            try work()
            return try run()
        }
        let request = fetcher.nextPage
        let own = Cancellation()
        let finished = DispatchGroup()
        let answer: Mutex<(page: Result<LogPage, any Error>, time: ContinuousClock.Instant)?> = Mutex(nil)
        client.cancellation = own
        DispatchQueue(label: "notewrap.read-ahead").async(group: finished) {
            let page = Result { try client.readLog(request) }
            answer.withLock { $0 = (page, .now) }
        }
        do {
            defer {
                own.cancel()
                finished.wait()
            }
            try work()
            try errand.cancellation.whileWaiting(wake: own.cancel) { finished.wait() }
        }
        try errand.cancellation.check()
        try run(first: answer.withLock { $0.flatMap { $0.time + Self.freshness > .now ? $0.page : nil } })
    }
}
