import CLinux
import Dispatch
import Glibc
import NotewrapSupport
import NotewrapSystem

/// Nil if the variable is unset or empty.
package func environmentValue(_ name: String) -> String? {
    getenv(name).map { String(cString: $0) }.flatMap { $0.isEmpty ? nil : $0 }
}

/// Makes a closed pipe or a file-size limit an error to report, and not the end of the process; keeps keys out of
/// core dumps; and lets through the signals that a launcher left blocked.
package func hardenProcess() {
    signal(SIGPIPE, SIG_IGN)
    signal(SIGXFSZ, SIG_IGN)
    var blocked = sigset_t()
    sigemptyset(&blocked)
    pthread_sigmask(SIG_SETMASK, &blocked, nil)
    var none = rlimit(rlim_cur: 0, rlim_max: 0)
    setrlimit(__rlimit_resource_t(RLIMIT_CORE.rawValue), &none)
    _ = nw_forbid_core_dumps()
    reserveStandardStreams()
}

/// The next file to be opened would take the place of a closed stream, and get what is printed. The stand-in is
/// opened the wrong way round, so that using the stream still fails.
private func reserveStandardStreams() {
    for stream in [STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO] where fcntl(stream, F_GETFD) < 0 {
        _ = open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY)
    }
}

/// Suits the heap to a short run with several threads. Call it before any starts.
package func tuneHeap() { nw_tune_heap() }

nonisolated(unsafe) private let termination: UnsafeMutablePointer<sem_t> = .allocate(capacity: 1)

/// Keeps SIGINT, SIGTERM and SIGHUP for `waitForTermination`, and returns the former handlers. A SIGHUP that is
/// ignored, as under `nohup`, stays so.
///
/// A dispatch source would lose a signal that came while it was being set up. Blocking them would not reach a thread
/// that has already been started.
@discardableResult
package func catchTermination() -> [(number: Int32, handler: sig_t?)] {
    sem_init(termination, 0, 0)
    let numbers: [Int32] = isIgnored(SIGHUP) ? [SIGINT, SIGTERM] : [SIGINT, SIGTERM, SIGHUP]
    return numbers.map { ($0, signal($0) { _ in sem_post(termination) }) }
}

private func isIgnored(_ number: Int32) -> Bool {
    var action: sigaction = sigaction()
    sigaction(number, nil, &action)
    return unsafeBitCast(action.__sigaction_handler.sa_handler, to: Int.self) == unsafeBitCast(SIG_IGN, to: Int.self)
}

package func waitForTermination() { while sem_wait(termination) != 0 {} }

/// Runs `body`, and cancels it on any of those signals.
package func untilTerminated<Value: Sendable>(_ body: @escaping @Sendable () async throws -> Value) async throws
    -> Value
{
    let before = catchTermination()
    let task = Task(operation: body)
    let waiter: DispatchQueue = DispatchQueue(label: "notewrap.signals")
    waiter.async {
        waitForTermination()
        task.cancel()
    }
    defer {
        // After a signal the handlers stay, because `timeout` sends its own twice.
        if !task.isCancelled { for (number, handler) in before { signal(number, handler) } }
        // A waiter that stayed would take the signal that is meant for the next call.
        sem_post(termination)
        waiter.sync {}
    }
    return try await task.value
}

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
package func printError(_ line: String) { try? File.standardError.write(Bytes((line + "\n").utf8)[...]) }

package func printLine(_ line: String) throws { try File.standardOutput.write(Bytes((line + "\n").utf8)[...]) }
