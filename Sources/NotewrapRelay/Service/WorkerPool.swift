import Dispatch
import Synchronization

/// Runs blocking work in order of arrival, on at most `width` threads. Dispatch's concurrent queues set no such limit.
final class WorkerPool: Sendable {
    private typealias Work = @Sendable () -> Void

    private let state: Mutex<(idle: [DispatchQueue], backlog: ArraySlice<Work?>)>

    init(width: Int) { state = Mutex(((0..<width).map { DispatchQueue(label: "relay-\($0)") }, [])) }

    /// The backlog is bounded by the server's connections, each of which has one request at a time.
    func schedule(_ work: @escaping @Sendable () -> Void) {
        let worker = state.withLock { state in
            state.backlog.append(work)
            return state.idle.popLast()
        }
        if let worker { worker.async { while let work = self.next(for: worker) { work() } } }
    }

    private func next(for worker: DispatchQueue) -> Work? {
        state.withLock { state in
            guard !state.backlog.isEmpty else {
                state.idle.append(worker)
                return nil
            }
            // A slice keeps what it has dropped, and that would be the request's body.
            let work = state.backlog[state.backlog.startIndex].take()
            state.backlog.removeFirst()
            return work
        }
    }
}
