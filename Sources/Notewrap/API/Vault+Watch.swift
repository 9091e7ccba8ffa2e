import NotewrapProtocol
import NotewrapSupport
import NotewrapSystem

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
    /// While the key store is locked, it holds no key and waits.
    public func watch() -> AsyncThrowingStream<WatchEvent, any Error> {
        watch(wakeUps: WakeUps()) { _ in try await self.sync() }
    }

    /// Runs `round` now and whenever there may be something to do.
    package func watch(
        wakeUps: WakeUps, round: @escaping @Sendable (_ isFirst: Bool) async throws -> SyncReport
    ) -> AsyncThrowingStream<WatchEvent, any Error> {
        AsyncThrowingStream { events in
            let task = Task {
                do {
                    try await withThrowingTaskGroup(of: Void.self) { group in
                        group.addTask {
                            try await self.whileUnlocked(
                                wakeUps, tell: { events.yield($0) }, run: { try await self.listenToRelay(wakeUps) })
                        }
                        group.addTask { try await self.listenToWriters(wakeUps) }
                        group.addTask {
                            try await Self.unattended { try await Self.repeating(round, wakeUps) { events.yield($0) } }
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

    /// Long-polls on a connection of its own, without the directory's lock.
    private func listenToRelay(_ wakeUps: WakeUps) async throws {
        let worker = Worker()
        var backoff = Backoff()
        var client: RelayClient?
        var announced: Position?
        while true {
            let (head, poller) = try await perform { [client] replica in
                let state = replica.state
                let poller =
                    try client.flatMap { $0.address == state.relay ? $0 : nil }
                    ?? RelayClient(
                        address: state.relay, account: state.account, signer: replica.device.signing,
                        token: state.token,
                        environment: replica.environment)
                return (state.chain, poller)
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

    private func listenToWriters(_ wakeUps: WakeUps) async throws {
        let inotify = try? Inotify { _ in wakeUps.wake() }
        let isWatching = (try? inotify?.watchTimes(of: directory.signalPath)) != nil
        while true {
            try await Task.sleep(for: isWatching ? .seconds(86_400) : WakeUps.pollInterval)
            withExtendedLifetime(inotify) { wakeUps.wake() }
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
