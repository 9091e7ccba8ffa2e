import Dispatch

/// Flushes a file system again and again on a thread of its own, which leaves little for the flush that counts.
final class EarlyFlush: @unchecked Sendable {
    private let root: any FolderDirectory
    private let finished: DispatchGroup = DispatchGroup()
    private let stopped: DispatchSemaphore = DispatchSemaphore(value: 0)
    private var outcome: Result<Void, any Error> = .success(())

    init(_ root: any FolderDirectory) { self.root = root }

    func start() {
        DispatchQueue(label: "notewrap.flush").async(group: finished) { [self] in
            outcome = Result {
                // The pause is for a file system in memory, where a flush takes no time.
                repeat {
                    try root.flush(everything: true)
                } while stopped.wait(timeout: .now() + .milliseconds(5)) == .timedOut
            }
        }
    }

    /// Waits for the flush that is under way.
    func stop() {
        stopped.signal()
        finished.wait()
    }

    /// Call after `stop`. The kernel reports a failed write to one flush only.
    func check() throws { try outcome.get() }
}
