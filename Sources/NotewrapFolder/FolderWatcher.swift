import Glibc
import Notewrap
import NotewrapSupport
import NotewrapSystem

/// Wakes the sync loop when the folder changes. It never says what changed: every round scans, so a dropped event
/// costs nothing once the overflow itself has woken the loop.
final class FolderWatcher: @unchecked Sendable {
    private let wakeUps: WakeUps
    private let lock: Lock = Lock()
    private var inotify: Inotify?
    private var watched: [Int32: NotePath] = [:]
    private var root: Bytes?
    private var rules: IgnoreRules?
    private var isOutdated: Bool = true
    private var polling: Task<Void, any Error>?

    init(wakeUps: WakeUps) { self.wakeUps = wakeUps }

    deinit { polling?.cancel() }

    /// Watches the folders that a scan has just found. Returns a warning if it has to fall back to polling.
    func follow(_ folders: [NotePath], in path: Bytes, rules: IgnoreRules) -> String? {
        lock.withLock {
            self.rules = rules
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
                if current.keys.contains(where: { watched[$0] == nil }) { wakeUps.wake() }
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
                guard !event.affectsDirectories, let folder = watched[event.watch], !event.name.isEmpty else {
                    return true
                }
                guard event.name != NotePath.markerName, !event.name.starts(with: NotePath.temporaryPrefix) else {
                    return false
                }
                return rules?.ignoresEntry(folder.appending(event.name).bytes[...], isDirectory: false) != true
            }
        }
        if matters { wakeUps.wakeWhenQuiet() }
    }
}
