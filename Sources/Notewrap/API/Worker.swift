import Dispatch
import NotewrapSystem

/// Runs blocking work one job at a time, off Swift's cooperative threads, and passes a task's cancellation on to it.
package struct Worker: Sendable {
    private let queue: DispatchQueue = DispatchQueue(label: "notewrap")

    package init() {}

    package func run<Value: Sendable>(_ work: @escaping @Sendable (Cancellation) throws -> Value) async throws -> Value
    {
        let job = Job<Value>()
        return try await withTaskCancellationHandler {
            try await withCheckedThrowingContinuation { caller in
                job.prepare(work, for: caller)
                if Task.isCancelled { job.cancel() } else { queue.async { job.run() } }
            }
        } onCancel: {
            job.cancel()
        }
    }
}

/// Whoever takes the work answers its caller, so a job that is cancelled in the queue does not wait for its turn.
private final class Job<Value: Sendable>: @unchecked Sendable {
    typealias Caller = CheckedContinuation<Value, any Error>

    private let cancellation: Cancellation = Cancellation()
    private let lock: Lock = Lock()
    private var waiting: (work: (Cancellation) throws -> Value, caller: Caller)?

    func prepare(_ work: @escaping (Cancellation) throws -> Value, for caller: Caller) {
        lock.withLock { waiting = (work, caller) }
    }

    func cancel() {
        cancellation.cancel()
        lock.withLock { waiting.take() }?.caller.resume(throwing: CancellationError())
    }

    func run() {
        guard let (caller, result) = perform() else { return }
        caller.resume(with: result.mapError(VaultError.explaining))
    }

    /// Lets go of the work before the caller goes on. Otherwise the queue could be the last to hold a vault, and still
    /// be closing the database, or wiping keys, when the process exits.
    @inline(never) private func perform() -> (Caller, Result<Value, any Error>)? {
        guard let (work, caller) = lock.withLock({ waiting.take() }) else { return nil }
        return (caller, Result { try work(cancellation) })
    }
}

/// Runs `body`, and turns whatever the layers below throw into the errors that apps see.
package func explained<Value>(_ body: () async throws -> Value) async throws -> Value {
    do {
        return try await body()
    } catch {
        throw VaultError.explaining(error)
    }
}
