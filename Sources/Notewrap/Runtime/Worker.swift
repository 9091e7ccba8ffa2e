import Dispatch
import NotewrapSystem

/// Runs blocking work one job at a time, off Swift's cooperative threads, and passes a task's cancellation on to it.
package struct Worker: Sendable {
    private let queue: DispatchQueue = DispatchQueue(label: "notewrap")

    package init() {}

    package func run<Value: Sendable>(_ work: @escaping @Sendable (Cancellation) throws -> Value) async throws -> Value
    {
        let job = Job<Value>()
        await withTaskCancellationHandler {
            await withCheckedContinuation { caller in
                job.prepare(work, for: caller)
                if Task.isCancelled { job.cancel() } else { queue.async { job.run() } }
            }
        } onCancel: {
            job.cancel()
        }
        return try job.takeResult()
    }
}

/// Whoever takes the work wakes its caller, so a job that is cancelled in the queue does not wait for its turn.
///
/// By then the queue holds neither the work nor its result. Otherwise it could be the last to hold a vault, and still be
/// closing the database, or wiping keys, when the process exits.
private final class Job<Value: Sendable>: @unchecked Sendable {
    typealias Caller = CheckedContinuation<Void, Never>

    private let cancellation: Cancellation = Cancellation()
    private let lock: Lock = Lock()
    private var waiting: (work: (Cancellation) throws -> Value, caller: Caller)?
    private var result: Result<Value, any Error>?

    func prepare(_ work: @escaping (Cancellation) throws -> Value, for caller: Caller) {
        lock.withLock { waiting = (work, caller) }
    }

    func cancel() {
        cancellation.cancel()
        lock.withLock { waiting.take() }?.caller.resume()
    }

    func run() { perform()?.resume() }

    func takeResult() throws -> Value {
        guard let result = lock.withLock({ result.take() }) else { throw CancellationError() }
        return try result.mapError(VaultError.explaining).get()
    }

    @inline(never) private func perform() -> Caller? {
        guard let (work, caller) = lock.withLock({ waiting.take() }) else { return nil }
        let outcome = Result { try work(cancellation) }
        lock.withLock { result = outcome }
        return caller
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
