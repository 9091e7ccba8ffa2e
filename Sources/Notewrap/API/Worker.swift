import Dispatch

/// Runs blocking work one job at a time, off Swift's cooperative threads, and passes a task's cancellation on to it.
package struct Worker: Sendable {
    private let queue: DispatchQueue = DispatchQueue(label: "notewrap")

    package init() {}

    package func run<Value: Sendable>(_ work: @escaping @Sendable (Cancellation) throws -> Value) async throws -> Value
    {
        let cancellation = Cancellation()
        return try await withTaskCancellationHandler {
            try await withCheckedThrowingContinuation { continuation in
                queue.async {
                    do {
                        try cancellation.check()
                        continuation.resume(returning: try work(cancellation))
                    } catch {
                        continuation.resume(throwing: VaultError.explaining(error))
                    }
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
