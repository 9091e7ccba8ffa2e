import Notewrap
import NotewrapSupport

/// What a watch of the folder keeps from round to round, and its timers. Only the round that is running uses it.
final class FolderWatcher: @unchecked Sendable {
    /// Some changes make no event, such as writes through a hard link outside the folder or from another machine.
    static let scanInterval: Duration = .seconds(300)

    let pace: Pace = Pace()
    let witness: ReadWitness = ReadWitness()

    private let wakeUps: WakeUps
    private let scanInterval: Duration
    private var current: (listener: InotifyListener, lookout: Lookout)?
    private var retry: Task<Void, any Error>?
    private var timer: Task<Void, any Error>?
    private var isPolling: Bool = false

    init(wakeUps: WakeUps, scanInterval: Duration) {
        self.wakeUps = wakeUps
        self.scanInterval = scanInterval
    }

    deinit {
        timer?.cancel()
        retry?.cancel()
    }

    func lookout(for path: Bytes) -> Lookout {
        if let current, current.listener.root == path { return current.lookout }
        let listener = InotifyListener(root: path, wakeUps: wakeUps)
        let lookout = Lookout(listener: listener)
        current = (listener, lookout)
        isPolling = false
        scan(every: scanInterval)
        return lookout
    }

    func startRound() {
        retry?.cancel()
        pace.startRound()
    }

    /// Call it however the round ended. Returns a warning if it has to fall back to polling.
    func finishRound(sieve: Sieve?) -> String? {
        if let sieve { current?.listener.beQuiet(about: sieve) }
        if let pause = pace.retry {
            retry = Task { [wakeUps] in
                try await Task.sleep(for: .milliseconds(pause))
                wakeUps.wake()
            }
        }
        guard !isPolling, current?.listener.isDeaf == true else { return nil }
        isPolling = true
        scan(every: WakeUps.pollInterval)
        return "The system has no watches left for this folder, so it is scanned every "
            + "\(WakeUps.pollInterval.components.seconds) seconds instead. To watch it, raise the sysctls "
            + "fs.inotify.max_user_watches and max_user_instances."
    }

    private func scan(every interval: Duration) {
        timer?.cancel()
        timer = Task { [wakeUps, listener = current?.listener] in
            while true {
                try await Task.sleep(for: interval)
                listener?.doubtAll()
                wakeUps.wake()
            }
        }
    }
}
