import Synchronization

/// Gives the latest value to any number of readers. One that falls behind skips to it.
final class Broadcast<Value: Sendable>: Sendable {
    private struct State {
        var readers: [Int: AsyncStream<Value>.Continuation] = [:]
        var count: Int = 0
        var isFinished: Bool = false
    }

    private let state: Mutex<State> = Mutex(State())

    deinit { finish() }

    /// It hears all that is sent after this returns.
    func stream(startingWith first: Value? = nil) -> AsyncStream<Value> {
        let (stream, reader) = AsyncStream<Value>.makeStream(bufferingPolicy: .bufferingNewest(1))
        if let first { reader.yield(first) }
        let number: Int? = state.withLock { state in
            guard !state.isFinished else { return nil }
            state.count += 1
            state.readers[state.count] = reader
            return state.count
        }
        guard let number else {
            reader.finish()
            return stream
        }
        reader.onTermination = { [weak self] _ in _ = self?.state.withLock { $0.readers.removeValue(forKey: number) } }
        return stream
    }

    func send(_ value: Value) { for reader in state.withLock({ $0.readers.values }) { reader.yield(value) } }

    func finish() {
        let readers = state.withLock { state in
            state.isFinished = true
            return state.readers.values
        }
        for reader in readers { reader.finish() }
    }
}
