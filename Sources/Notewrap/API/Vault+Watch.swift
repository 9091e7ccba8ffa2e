import NotewrapProtocol
import NotewrapSupport
import NotewrapSystem
import Synchronization

/// What happened while a vault was watched.
@nonexhaustive public enum WatchEvent: Sendable {
    /// A sync finished. ``SyncReport/changedPaths`` names the notes to show again.
    case synced(SyncReport)
    /// A sync failed in a way that may pass, such as a lost network. Watching goes on.
    case interrupted(VaultError)
}

extension Vault {
    /// Keeps the vault in sync for as long as the stream is read: now, after each local write, and as soon as another
    /// device has written. It ends with an error that only the user can mend, such as a revocation or a fork.
    /// Every watch hears of every change that arrives, whichever process has fetched it. While the key store is locked,
    /// it holds no key and waits.
    public func watch() -> AsyncThrowingStream<WatchEvent, any Error> {
        watch(wakeUps: WakeUps()) { _, place in try await self.sync(place: place) }
    }

    /// Runs `round` now and whenever there may be something to do.
    package func watch(
        wakeUps: WakeUps, round: @escaping @Sendable (_ isFirst: Bool, FeedPlace) async throws -> SyncReport
    ) -> AsyncThrowingStream<WatchEvent, any Error> {
        AsyncThrowingStream { events in
            let place = FeedPlace()
            let task = Task {
                do {
                    try await withThrowingTaskGroup(of: Void.self) { group in
                        group.addTask {
                            try await self.whileUnlocked(
                                wakeUps, tell: { events.yield($0) }, run: { try await self.listenToRelay(wakeUps) })
                        }
                        group.addTask { try await Self.unattended { try await self.listenToWriters(wakeUps, place) } }
                        group.addTask {
                            try await Self.unattended {
                                place.value = try await self.read { try $0.feed.unreported }
                                try await Self.repeating({ try await round($0, place) }, wakeUps) { events.yield($0) }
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

    private static func repeating(
        _ round: (Bool) async throws -> SyncReport, _ wakeUps: WakeUps, _ tell: (WatchEvent) -> Void
    ) async throws {
        let passing: [VaultError.Code] = [
            .relayUnreachable, .relayBusy, .quotaFull, .folderMissing, .massDeletion, .failed,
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
            } catch let error as VaultError where passing.contains(error.code) {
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
    private func listenToRelay(_ wakeUps: WakeUps) async throws {
        let worker = Worker()
        var backoff = Backoff()
        var client: RelayClient?
        var announced: Position?
        while true {
            let (head, poller) = try await engine.perform(as: .read) { [client] jobs, _ in
                let known = client.flatMap { $0.address == jobs.store.contact.address ? $0 : nil }
                return (jobs.store.log.chain, try known ?? jobs.link.newClient())
            }
            client = poller
            if let news = announced, news.sequence > head.head.sequence { wakeUps.wake() }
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
                // A relay that invents news must not make this loop spin.
                try await Task.sleep(for: .milliseconds(10))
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
    private func listenToWriters(_ wakeUps: WakeUps, _ place: FeedPlace) async throws {
        let (news, hearNews) = AsyncStream<Void>.makeStream(bufferingPolicy: .bufferingNewest(1))
        let newsWatch: Atomic<Int32> = Atomic(-1)
        let inotify = try? Inotify { events in
            for event in events {
                if event.watch == newsWatch.load(ordering: .relaxed) { hearNews.yield() } else { wakeUps.wake() }
            }
        }
        guard (try? inotify?.watchTimes(of: directory.changeSignal)) != nil,
            let watch = try? inotify?.watchTimes(of: directory.newsSignal())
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
            if (try? await read { try $0.feed.hasNews(from: start) }) != false { wakeUps.wake() }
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
