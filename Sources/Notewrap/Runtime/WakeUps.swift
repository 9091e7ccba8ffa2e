import Synchronization

/// Collects reasons to sync. Any number of them, while a sync is running, lead to one more.
package final class WakeUps: Sendable {
    /// How often to look when the system cannot report changes.
    package static let pollInterval: Duration = .seconds(5)
    private static let quietTime: Duration = .milliseconds(30)
    private static let longestDelay: Duration = .milliseconds(500)

    let stream: AsyncStream<Void>
    private let continuation: AsyncStream<Void>.Continuation
    private let lastActivity: Mutex<ContinuousClock.Instant?> = Mutex(nil)

    package init() { (stream, continuation) = AsyncStream.makeStream(bufferingPolicy: .bufferingNewest(1)) }

    package func wake() { continuation.yield() }

    /// For a change that may be one step of several, as an editor's save is.
    package func wakeWhenQuiet() {
        lastActivity.withLock { $0 = .now }
        wake()
    }

    /// Waits until the steps have stopped, but not for so long that continuous saving starves the sync.
    func settle() async throws {
        let deadline = ContinuousClock.now + Self.longestDelay
        while let last = lastActivity.withLock({ $0 }), case let until = min(last + Self.quietTime, deadline),
            .now < until
        {
            try await Task.sleep(until: until)
        }
    }
}
