import Dispatch
import Synchronization

/// Runs blocking work on a thread outside Swift's cooperative pool.
package func offload<Value: Sendable>(_ work: @escaping @Sendable () throws -> Value) async throws -> Value {
    try await withCheckedThrowingContinuation { continuation in
        DispatchQueue(label: "notewrap.key-store").async { continuation.resume(with: Result(catching: work)) }
    }
}

/// The same for a call into a service that may never answer. After `seconds` the work is left to itself, and the
/// caller gets the error that `giveUp` returns.
package func offload<Value: Sendable>(
    seconds: Int, _ work: @escaping @Sendable () throws -> Value, giveUp: @escaping @Sendable () -> KeyStoreError
) async throws -> Value {
    try await offload {
        let outcome = Shared<Result<Value, any Error>?>(nil)
        let done = DispatchSemaphore(value: 0)
        DispatchQueue(label: "notewrap.key-store.call").async {
            let result = Result(catching: work)
            outcome.value.withLock { $0 = result }
            done.signal()
        }
        _ = done.wait(timeout: .now() + .seconds(seconds))
        guard let result = outcome.value.withLock({ $0 }) else { throw giveUp() }
        return try result.get()
    }
}

/// The same for long work, which calls its argument now and then to learn whether the task was cancelled.
func offloadCancellable<Value: Sendable>(
    _ work: @escaping @Sendable (_ checkCancellation: () throws -> Void) throws -> Value
) async throws -> Value {
    let isCancelled = Shared(false)
    return try await withTaskCancellationHandler {
        try await offload { try work { if isCancelled.value.withLock({ $0 }) { throw CancellationError() } } }
    } onCancel: {
        isCancelled.value.withLock { $0 = true }
    }
}

private final class Shared<Value: Sendable>: Sendable {
    let value: Mutex<Value>

    init(_ value: Value) { self.value = Mutex(value) }
}
