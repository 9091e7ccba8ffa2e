import Glibc
import Notewrap
import NotewrapSupport
import NotewrapSystem

/// Wakes the sync loop when the folder changes. It never says what changed: the round scans it all, so a dropped
/// event costs nothing once the overflow itself has woken the loop.
final class FolderWatcher: @unchecked Sendable {
    /// Some changes make no event, such as writes through a hard link or from another machine.
    private static let longestWithoutScan: Duration = .seconds(60)

    /// Only the round that is running uses these.
    let pace: Pace = Pace()
    let witness: ReadWitness = ReadWitness()

    private let wakeUps: WakeUps
    private let lock: Lock = Lock()
    private var inotify: Inotify?
    private var watched: [Int32: NotePath] = [:]
    private var root: Bytes?
    private var sieve: Sieve?
    private var retry: Task<Void, any Error>?
    private var isOutdated: Bool = true
    private var polling: Task<Void, any Error>?
    /// When the last scan began, unless something may have changed since.
    private var quietSince: ContinuousClock.Instant?
    private var isRoundUnfinished: Bool = false

    init(wakeUps: WakeUps) { self.wakeUps = wakeUps }

    deinit {
        polling?.cancel()
        retry?.cancel()
    }

    /// Whether this round can do without a scan. If not, the caller makes one.
    func startRound(in path: Bytes) -> Bool {
        lock.withLock {
            let isQuiet =
                polling == nil && root == path && !isRoundUnfinished
                && quietSince.map { .now < $0 + Self.longestWithoutScan } == true
            if !isQuiet { quietSince = .now }
            isRoundUnfinished = true
            retry?.cancel()
            pace.startRound()
            return isQuiet
        }
    }

    /// The next round scans in any case if this one has left anything.
    func finishRound(_ report: SyncReport) {
        lock.withLock {
            isRoundUnfinished = !report.failures.isEmpty || report.withheld > 0 || pace.retry != nil
            guard let pause = pace.retry else { return }
            retry = Task { [wakeUps] in
                try await Task.sleep(for: .milliseconds(pause))
                wakeUps.wake()
            }
        }
    }

    /// Watches the folders that a scan has just found. Returns a warning if it has to fall back to polling.
    func follow(_ folders: [NotePath], in path: Bytes, sieve: Sieve) -> String? {
        lock.withLock {
            self.sieve = sieve
            guard polling == nil, isOutdated || root != path || Set(watched.values) != Set(folders + [.root]) else {
                return nil
            }
            do {
                let inotify = try inotify ?? Inotify { [weak self] in self?.handle($0) }
                var current: [Int32: NotePath] = [:]
                for folder in [.root] + folders {
                    let watch = try unless(ENOENT, ENOTDIR, EACCES) { try inotify.watch(path + [0x2f] + folder.bytes) }
                    if let watch { current[watch] = folder }
                }
                for watch in watched.keys where current[watch] == nil { inotify.forget(watch) }
                // A new folder may have been filled between the scan and its watch.
                if current.keys.contains(where: { watched[$0] == nil }) {
                    quietSince = nil
                    wakeUps.wake()
                }
                (self.inotify, watched, root, isOutdated) = (inotify, current, path, false)
                return nil
            } catch {
                inotify = nil
                polling = Task { [wakeUps] in
                    while true {
                        try await Task.sleep(for: WakeUps.pollInterval)
                        wakeUps.wake()
                    }
                }
                return "The system has no watches left for this folder, so it is scanned every "
                    + "\(WakeUps.pollInterval.components.seconds) seconds instead. To watch it, raise the sysctls "
                    + "fs.inotify.max_user_watches and max_user_instances."
            }
        }
    }

    private func handle(_ events: [Inotify.Event]) {
        let matters = lock.withLock {
            if events.contains(where: \.affectsDirectories) { isOutdated = true }
            return events.contains { event in
                guard !event.name.starts(with: NotePath.temporaryPrefix) else { return false }
                guard !event.affectsDirectories, let folder = watched[event.watch], !event.name.isEmpty else {
                    return true
                }
                guard event.name != NotePath.markerName else { return folder != .root }
                return sieve?.stop(folder.appending(event.name), isDirectory: false) == nil
            }
        }
        guard matters else { return }
        lock.withLock { quietSince = nil }
        wakeUps.wakeWhenQuiet()
    }
}
