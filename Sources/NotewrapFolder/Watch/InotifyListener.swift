import Glibc
import Notewrap
import NotewrapSupport
import NotewrapSystem

/// Collects the paths that the kernel names, and wakes the sync loop for those that matter.
final class InotifyListener: FolderListener, @unchecked Sendable {
    /// With more, a scan of everything costs about the same.
    private static let touchedLimit: Int = 16_384

    let root: Bytes
    private let wakeUps: WakeUps
    private let mountTable: MountTable? = try? MountTable()
    private let lock: Lock = Lock()
    private var inotify: Inotify?
    private var watches: [NotePath: Int32] = [:]
    /// A directory that is mounted in a second place has one watch for both.
    private var folders: [Int32: Set<NotePath>] = [:]
    private var touched: Set<NotePath>?
    private var sieve: Sieve?

    init(root: Bytes, wakeUps: WakeUps) {
        self.root = root
        self.wakeUps = wakeUps
        inotify = try? Inotify { [weak self] in self?.handle($0) }
    }

    /// The system has no watches left, so nothing is heard.
    var isDeaf: Bool { lock.withLock { inotify == nil } }

    /// What these rules stop wakes nobody.
    func beQuiet(about sieve: Sieve) { lock.withLock { self.sieve = sieve } }

    /// Makes the next round scan everything.
    func doubtAll() { lock.withLock { touched = nil } }

    func follow(_ folder: NotePath) {
        lock.withLock {
            guard let inotify else { return }
            do {
                let watch = try inotify.watch(root + [.slash] + folder.bytes)
                guard watches[folder] != watch else { return }
                drop(folder)
                watches[folder] = watch
                folders[watch, default: []].insert(folder)
            } catch let error as SystemError where [ENOENT, ENOTDIR, EACCES].contains(error.code) {
                note(folder)
            } catch {
                self.inotify = nil
            }
        }
    }

    func stopFollowing(where isGone: (NotePath) -> Bool) {
        lock.withLock { for folder in watches.keys.filter(isGone) { drop(folder) } }
    }

    func takeTouched() -> Set<NotePath>? {
        let hasCaughtUp = lock.withLock { inotify }?.catchUp() == true
        let hasSameMounts = mountTable?.takeChange() == false
        let paths = lock.withLock { exchange(&touched, with: []) }
        return hasCaughtUp && hasSameMounts ? paths : nil
    }

    private func drop(_ folder: NotePath) {
        guard let watch = watches.removeValue(forKey: folder) else { return }
        folders[watch]?.remove(folder)
        guard folders[watch]?.isEmpty == true else { return }
        folders[watch] = nil
        inotify?.forget(watch)
    }

    private func note(_ path: NotePath) {
        touched?.insert(path)
        if touched?.count ?? 0 > Self.touchedLimit { touched = nil }
    }

    private func handle(_ events: [Inotify.Event]) {
        var matters = false
        lock.withLock {
            for event in events {
                if event.isOverflow {
                    touched = nil
                    matters = true
                }
                for folder in folders[event.watch] ?? [] {
                    let path = event.name.isEmpty ? folder : folder.appending(event.name)
                    note(path)
                    matters = matters || isWorthWaking(for: event, at: path)
                }
            }
        }
        if matters { wakeUps.wakeWhenQuiet() }
    }

    private func isWorthWaking(for event: Inotify.Event, at path: NotePath) -> Bool {
        guard !event.name.starts(with: NotePath.temporaryPrefix) else { return false }
        guard !event.isAboutDirectory, !event.name.isEmpty else { return true }
        guard event.name != NotePath.markerName else { return path.parent != nil }
        return sieve?.stop(path, isDirectory: false) == nil
    }
}
