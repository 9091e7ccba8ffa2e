import NotewrapProtocol
import NotewrapSupport
import NotewrapSystem
import Synchronization

/// Syncs whenever the relay, another process or the caller has something new, and for as long as the keys are at hand.
package struct Watch: Sendable {
    private static let pauseAfterNews: Duration = .milliseconds(10)

    private let vault: Vault
    private let wakeUps: WakeUps
    private let place: FeedPlace = FeedPlace()

    package init(_ vault: Vault, wakeUps: WakeUps) {
        self.vault = vault
        self.wakeUps = wakeUps
    }

    /// Runs `round` now and whenever there may be something to do.
    package func events(
        round: @escaping @Sendable (_ isFirst: Bool, FeedPlace) async throws -> SyncReport
    ) -> AsyncThrowingStream<WatchEvent, any Error> {
        AsyncThrowingStream { events in
            let task = Task {
                do {
                    // A disk with no room for the sign must not stop the watch.
                    let presence: File? = try? WatchPresence.announce(in: vault.directory.files)
                    defer { withExtendedLifetime(presence) {} }
                    try await withThrowingTaskGroup(of: Void.self) { group in
                        group.addTask {
                            try await whileUnlocked(
                                tell: { events.yield($0) }, run: { try await listenToRelay() })
                        }
                        group.addTask { try await Self.unattended { try await listenToWriters() } }
                        group.addTask {
                            try await Self.unattended {
                                place.value = try await vault.read { try $0.feed.unreported }
                                try await repeating({ try await round($0, place) }) { events.yield($0) }
                            }
                        }
                        try await group.next()
                        group.cancelAll()
                    }
                    events.finish()
                } catch {
                    events.finish(throwing: error is CancellationError ? nil : error)
                }
            }
            events.onTermination = { _ in task.cancel() }
        }
    }

    private func repeating(
        _ round: (Bool) async throws -> SyncReport, _ tell: (WatchEvent) -> Void
    ) async throws {
        let passing: [VaultError.Code] = [
            .relayUnreachable, .relayBusy, .proxyRefused, .relayKeyChanged, .quotaFull, .folderMissing, .massDeletion,
            .failed,
        ]
        var backoff = Backoff()
        var retry: Task<Void, any Error>?
        defer { retry?.cancel() }
        var isFirst = true
        wakeUps.wake()
        for await _ in wakeUps.stream {
            try await wakeUps.settle()
            retry?.cancel()
            defer { isFirst = false }
            do {
                tell(.synced(try await round(isFirst)))
                backoff = Backoff()
            } catch let error as VaultError where error.code == .notConnected {
                // Connecting signals a change.
                continue
            } catch let error as VaultError where passing.contains(error.code) || error.cause == .lostAttachments {
                tell(.interrupted(error))
                let pause = backoff.next()
                retry = Task {
                    try await Task.sleep(for: pause)
                    wakeUps.wake()
                }
            }
        }
    }

    /// Long-polls on a connection of its own.
    private func listenToRelay() async throws {
        try await Connecting.wait(for: vault)
        let worker = Worker()
        var backoff = Backoff()
        var client: RelayClient?
        var announced: Position?
        var nextPoll: ContinuousClock.Instant?
        while true {
            let (head, poller) = try await vault.engine.perform(as: .read) { [client] jobs, _ in
                let known = client.flatMap { $0.address == jobs.store.contact.address ? $0 : nil }
                return (jobs.store.log.chain, try known ?? jobs.link.newClient())
            }
            client = poller
            if let news = announced, news.sequence > head.head.sequence { wakeUps.wake() }
            // A relay that invents news must not make this loop spin.
            if let nextPoll { try await Task.sleep(until: nextPoll) }
            let from = max(head.head.sequence, announced?.sequence ?? 0) + 1
            let started = ContinuousClock.now
            let page = try? await worker.run {
                try poller.cancelled(by: $0).readLog(
                    LogRequest(
                        from: from, bodiesFrom: ByteReader.largestNumber, slotsHeld: head.keyringEntry.hash,
                        waitSeconds: Limits.longPollSeconds))
            }
            try Task.checkCancellation()
            announced = page?.head
            let isQuiet = page?.head.sequence == from - 1
            if page?.head.sequence ?? 0 >= from {
                backoff = Backoff()
                nextPoll = .now + Self.pauseAfterNews
                // It is most likely that sync's own entry, which the log here is about to have.
                if vault.engine.isSyncing { try await Task.sleep(for: Self.pauseAfterNews) }
            } else if isQuiet, ContinuousClock.now - started > .seconds(20) {
                backoff = Backoff()
                if page?.head != head.head { wakeUps.wake() }
            } else {
                // The relay is down, has gone back, or will not wait. A sync finds out which.
                try await Task.sleep(for: backoff.next())
                wakeUps.wake()
            }
        }
    }

    /// Hears of this device's other processes and calls: those that write, and those that fetch.
    private func listenToWriters() async throws {
        let (news, hearNews) = AsyncStream<Void>.makeStream(bufferingPolicy: .bufferingNewest(1))
        let newsWatch: Atomic<Int32> = Atomic(-1)
        let inotify = try? Inotify { events in
            for event in events {
                if event.watch == newsWatch.load(ordering: .relaxed) { hearNews.yield() } else { wakeUps.wake() }
            }
        }
        guard (try? inotify?.watchTimes(of: vault.directory.changeSignal)) != nil,
            let watch = try? inotify?.watchTimes(of: vault.directory.newsSignal())
        else {
            while true {
                try await Task.sleep(for: WakeUps.pollInterval)
                wakeUps.wake()
            }
        }
        newsWatch.store(watch, ordering: .relaxed)
        defer { withExtendedLifetime(inotify) {} }
        for await _ in news {
            // A watch's own sync signals too, and has been told everything by then.
            guard let start = place.value else { continue }
            if (try? await vault.read { try $0.feed.hasNews(from: start) }) != false { wakeUps.wake() }
        }
    }

    /// Runs a part of a watch, so that it waits for an unlock instead of asking for one.
    private static func unattended<Value>(_ body: () async throws -> Value) async throws -> Value {
        try await Engine.$waitsWhileLocked.withValue(true, operation: body)
    }

    /// Runs `body`, which holds keys, whenever the key store is unlocked, and cancels it whenever that is locked.
    private func whileUnlocked(
        tell: (WatchEvent) -> Void, run body: @escaping @Sendable () async throws -> Void
    ) async throws {
        while true {
            try await withThrowingTaskGroup(of: Void.self) { group in
                group.addTask { try await Self.unattended(body) }
                group.addTask { try await vault.engine.waitUntilLocked() }
                try await group.next()
                group.cancelAll()
            }
            try await vault.engine.waitUntilUnlocked { tell(.interrupted(.keyStoreLocked)) }
            wakeUps.wake()
        }
    }
}

/// Pauses that double from half a second to half a minute, spread out so that devices do not return all at once.
private struct Backoff {
    private var milliseconds: Int = 500

    mutating func next() -> Duration {
        defer { milliseconds = min(milliseconds * 2, 30_000) }
        return .milliseconds(milliseconds + Int.random(in: 0...milliseconds / 4))
    }
}
