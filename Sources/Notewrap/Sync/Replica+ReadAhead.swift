import Dispatch
import NotewrapProtocol
import Synchronization

/// Reaching the relay while the folder is scanned, which hides a handshake and a round trip.
extension Replica {
    /// An older answer is asked for again, so that a long scan does not widen the race with other writers.
    private static let freshness: Duration = .seconds(2)

    /// Runs `work`, which must leave the log and the relay alone, and then pulls.
    package func pull(after work: () throws -> Void) throws {
        guard environment.workers > 1, !state.isRevoked, let client = try? client() else {
            try work()
            return try pull()
        }
        let (request, own, finished) = (nextPage, Cancellation(), DispatchGroup())
        let answer: Mutex<(page: Result<LogPage, any Error>, time: ContinuousClock.Instant)?> = Mutex(nil)
        // A commit would read the client's token while a login changes it.
        (connection, client.cancellation) = (nil, own)
        DispatchQueue(label: "notewrap.read-ahead").async(group: finished) {
            let page = Result { try client.readLog(request) }
            answer.withLock { $0 = (page, .now) }
        }
        do {
            defer {
                own.cancel()
                finished.wait()
                connection = client
            }
            try work()
            try cancellation.whileWaiting(wake: own.cancel) { finished.wait() }
        }
        try cancellation.check()
        try pull(first: answer.withLock { $0.flatMap { $0.time + Self.freshness > .now ? $0.page : nil } })
    }
}
