import Dispatch
import Synchronization

/// Runs blocking work one job at a time, off Swift's cooperative threads, and passes a task's cancellation on to it.
package struct Worker: Sendable {
    private let queue: DispatchQueue = DispatchQueue(label: "notewrap")

    package init() {}

    package func run<Value: Sendable>(_ work: @escaping @Sendable (Cancellation) throws -> Value) async throws -> Value
    {
        let cancellation = Cancellation()
        // The queue lets go of `work` before the caller goes on. Otherwise it could be the last to hold a vault, and
        // still be closing the database, or wiping keys, when the process exits.
        let job: Mutex<(@Sendable (Cancellation) throws -> Value)?> = Mutex(work)
        return try await withTaskCancellationHandler {
            try await withCheckedThrowingContinuation { continuation in
                queue.async {
                    let result = Result {
                        guard let work = job.withLock({ $0.take() }) else { throw CancellationError() }
                        try cancellation.check()
                        return try work(cancellation)
                    }
                    continuation.resume(with: result.mapError(VaultError.explaining))
                }
            }
        } onCancel: {
            cancellation.cancel()
        }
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
