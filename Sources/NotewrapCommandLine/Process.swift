import CLinux
import Dispatch
import Glibc
import NotewrapSupport
import NotewrapSystem

/// Nil if the variable is unset or empty.
package func environmentValue(_ name: String) -> String? {
    getenv(name).map { String(cString: $0) }.flatMap { $0.isEmpty ? nil : $0 }
}

/// Makes a closed pipe or a file-size limit an error to report, and not the end of the process; and keeps keys out
/// of core dumps.
package func hardenProcess() {
    signal(SIGPIPE, SIG_IGN)
    signal(SIGXFSZ, SIG_IGN)
    var none = rlimit(rlim_cur: 0, rlim_max: 0)
    setrlimit(__rlimit_resource_t(RLIMIT_CORE.rawValue), &none)
    _ = nw_forbid_core_dumps()
}

/// Suits the heap to a short run with several threads.
package func tuneHeap() { nw_tune_heap() }

/// Calls `handler` on SIGINT and SIGTERM, for as long as the result is kept.
package func onTermination(_ handler: @escaping @Sendable () -> Void) -> [any DispatchSourceSignal] {
    [SIGINT, SIGTERM].map { number in
        signal(number, SIG_IGN)
        let source = DispatchSource.makeSignalSource(signal: number, queue: .global())
        source.setEventHandler(handler: handler)
        source.resume()
        return source
    }
}

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
package func printError(_ line: String) { try? File.standardError.write(Bytes((line + "\n").utf8)[...]) }

package func printLine(_ line: String) throws { try File.standardOutput.write(Bytes((line + "\n").utf8)[...]) }
