import NotewrapSystem
import Synchronization

/// Lets another thread stop the engine at its next safe point.
package final class Cancellation: @unchecked Sendable {
    private let isCancelled: Atomic<Bool> = Atomic(false)
    private let lock: Lock = Lock()
    private var wake: (() -> Void)?

    package init() {}

    package func cancel() {
        isCancelled.store(true, ordering: .sequentiallyConsistent)
        lock.withLock { wake?() }
    }

    package func check() throws { if isCancelled.load(ordering: .sequentiallyConsistent) { throw CancellationError() } }

    /// Runs a blocking call, which `wake` cuts short if this is cancelled meanwhile.
    package func whileWaiting(wake: @escaping () -> Void, _ wait: () throws -> Void) throws {
        lock.withLock { self.wake = wake }
        defer { lock.withLock { self.wake = nil } }
        try check()
        try wait()
    }
}
