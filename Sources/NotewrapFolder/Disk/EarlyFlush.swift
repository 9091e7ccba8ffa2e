import Dispatch

/// Flushes a file system on a thread of its own, which leaves less for the flush that counts.
final class EarlyFlush: @unchecked Sendable {
    private let root: any FolderDirectory
    private let finished: DispatchGroup = DispatchGroup()
    private var outcome: Result<Void, any Error> = .success(())

    init(_ root: any FolderDirectory) { self.root = root }

    func start() {
        DispatchQueue(label: "notewrap.flush").async(group: finished) { [self] in
            outcome = Result { try root.flush(everything: true) }
        }
    }

    func wait() { finished.wait() }

    /// Call after `wait`. The kernel reports a failed write to one flush only.
    func check() throws { try outcome.get() }
}
