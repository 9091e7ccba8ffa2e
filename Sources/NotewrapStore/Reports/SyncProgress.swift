import Synchronization

/// How far one phase of a long operation has come. Phases may repeat, and those with nothing to do are left out.
public struct SyncProgress: Sendable, Equatable {
    /// The kinds of long work.
    @nonexhaustive public enum Phase: String, Sendable {
        /// Reading changed files from the folder.
        case reading
        case uploading
        case downloading
        /// Writing files to the folder.
        case writing
    }

    /// What is being done.
    public let phase: Phase
    /// How much of this phase is done.
    public let completedBytes: Int
    /// An estimate while downloading. It equals ``completedBytes`` when the phase ends.
    public let totalBytes: Int

    /// Makes one up, for a preview or a test.
    public init(phase: Phase, completedBytes: Int, totalBytes: Int) {
        (self.phase, self.completedBytes, self.totalBytes) = (phase, completedBytes, totalBytes)
    }
}

/// Adds up the workers' progress, and passes it on up to twenty times a second.
package final class ProgressMeter: Sendable {
    private struct State {
        var handler: (@Sendable (SyncProgress) -> Void)?
        var phase: SyncProgress.Phase?
        var completed: Int = 0
        var total: Int = 0
        var due: ContinuousClock.Instant?
    }

    private let state: Mutex<State> = Mutex(State())

    package init() {}

    package var handler: (@Sendable (SyncProgress) -> Void)? {
        get { state.withLock { $0.handler } }
        set { state.withLock { $0.handler = newValue } }
    }

    package func measuring<Value>(_ phase: SyncProgress.Phase, total: Int, _ body: () throws -> Value) rethrows -> Value
    {
        state.withLock { ($0.phase, $0.completed, $0.total, $0.due) = (phase, 0, total, nil) }
        defer { state.withLock { $0.phase = nil } }
        let value = try body()
        advance(by: 0, isLast: true)
        return value
    }

    /// - Parameter remaining: A new estimate of the bytes that are still to come.
    package func advance(by bytes: Int, remaining: Int? = nil, isLast: Bool = false) {
        let call: (@Sendable () -> Void)? = state.withLock { state in
            guard let handler = state.handler, let phase = state.phase else { return nil }
            state.completed += bytes
            state.total =
                isLast ? state.completed : max(remaining.map { state.completed + $0 } ?? state.total, state.completed)
            guard state.total > 0, isLast || state.due.map({ .now >= $0 }) ?? true else { return nil }
            state.due = .now + .milliseconds(50)
            let progress = SyncProgress(phase: phase, completedBytes: state.completed, totalBytes: state.total)
            return { handler(progress) }
        }
        call?()
    }
}
