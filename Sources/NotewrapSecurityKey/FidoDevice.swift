import CFido2
import Dispatch
import Glibc
import NotewrapKeys
import Synchronization

/// Every call needs a `FidoDevice`, and none is made unless the library has loaded.
nonisolated(unsafe) let libfido2: nw_fido = nw_fido_load()

/// Owns a libfido2 device. Its calls block, so they run on a queue of their own, outside Swift's thread pool.
final class FidoDevice: @unchecked Sendable {
    /// For a request that does not involve the user.
    private static let replyTimeout: Duration = .seconds(10)
    private static let cancelInterval: DispatchTimeInterval = .milliseconds(100)
    private static let cancelAttempts: Int = 20

    private let handle: OpaquePointer
    private let queue: DispatchQueue = DispatchQueue(label: "notewrap.security-key")

    init() throws {
        if let failure = libfido2.failure {
            throw PasskeyError(
                .unsupported,
                "Security keys need libfido2, which did not load (\(String(cString: failure))). Install it.")
        }
        handle = try allocated(libfido2.fido_dev_new())
    }

    deinit {
        _ = libfido2.fido_dev_close(handle)
        var pointer: OpaquePointer? = handle
        libfido2.fido_dev_free(&pointer)
    }

    /// Runs `body` with the device. Pass `userTimeout` if the key may wait for the user; only then can cancelling
    /// the task interrupt the call.
    func call<Value: Sendable>(
        userTimeout: Duration? = nil, _ body: @escaping @Sendable (OpaquePointer) throws -> Value
    ) async throws -> Value {
        try Task.checkCancellation()
        // The margin lets the manager's timeout come first, since libfido2 reports its own as a broken link.
        let limit = Int32(clamping: Int(((userTimeout ?? .zero) + Self.replyTimeout) / .milliseconds(1)))
        let outcome = Outcome<Value>()
        queue.async { [self] in
            // libfido2 keeps this setting for each thread.
            libfido2.fido_init(FIDO_DISABLE_U2F_FALLBACK)
            _ = libfido2.fido_dev_set_timeout(handle, limit)
            outcome.settle(Result { try body(handle) })
        }
        return try await withTaskCancellationHandler {
            try await outcome.value
        } onCancel: {
            if userTimeout != nil { interrupt(outcome) }
        }
    }

    /// Stops the key from waiting for a touch that nobody needs any more.
    func withdrawRequest() { queue.async { [self] in _ = libfido2.fido_dev_cancel(handle) } }

    /// One call is several requests, and a key ignores a cancellation that falls between two, so it is repeated.
    /// A key that never heeds it is left to the call's own timeout.
    private func interrupt<Value>(_ outcome: Outcome<Value>) {
        DispatchQueue(label: "notewrap.security-key.cancel").async { [self] in
            for _ in 0..<Self.cancelAttempts {
                _ = libfido2.fido_dev_cancel(handle)
                if outcome.waitUntilSettled(for: Self.cancelInterval) { return }
            }
            outcome.settle(.failure(CancellationError()))
        }
    }
}

/// A result that several threads may offer. The first one counts.
private final class Outcome<Value: Sendable>: Sendable {
    private let state: Mutex<(result: Result<Value, any Error>?, waiter: CheckedContinuation<Value, any Error>?)> =
        Mutex((nil, nil))
    private let settled: DispatchSemaphore = DispatchSemaphore(value: 0)

    var value: Value {
        get async throws {
            try await withCheckedThrowingContinuation { waiter in
                state.withLock { state in
                    if let result = state.result { waiter.resume(with: result) } else { state.waiter = waiter }
                }
            }
        }
    }

    func settle(_ result: Result<Value, any Error>) {
        let waiter = state.withLock { state in
            state.result = state.result ?? result
            return state.waiter.take()
        }
        settled.signal()
        waiter?.resume(with: result)
    }

    func waitUntilSettled(for interval: DispatchTimeInterval) -> Bool {
        settled.wait(timeout: .now() + interval) == .success
    }
}
