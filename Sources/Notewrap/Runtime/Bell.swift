import NotewrapSystem
import Synchronization

/// Wakes all of a vault's observers when any process has added to the feed or ended a job. They share one inotify
/// instance, since a user has few.
final class Bell: Sendable {
    private enum Ear {
        case inotify(Inotify)
        case timer(Task<Void, Never>)
    }

    /// How often to look when the system cannot report changes.
    private static let pollInterval: Duration = .milliseconds(500)

    private let directory: StateDirectory
    private let observers: Broadcast<Void> = Broadcast()
    private let ear: Mutex<Ear?> = Mutex(nil)

    init(_ directory: StateDirectory) { self.directory = directory }

    deinit { ear.withLock { if case .timer(let task) = $0 { task.cancel() } } }

    /// It hears of all that happens after this returns.
    func rings(atOnce: Bool = false) -> AsyncStream<Void> {
        ear.withLock { if $0 == nil { $0 = listen() } }
        return observers.stream(startingWith: atOnce ? () : nil)
    }

    /// For what concerns this process alone.
    func ring() { observers.send(()) }

    private func listen() -> Ear {
        do {
            let inotify = try Inotify { [observers] _ in observers.send(()) }
            _ = try inotify.watchTimes(of: directory.bellSignal())
            return .inotify(inotify)
        } catch {
            return .timer(
                Task { [observers] in
                    while (try? await Task.sleep(for: Self.pollInterval)) != nil { observers.send(()) }
                })
        }
    }
}
