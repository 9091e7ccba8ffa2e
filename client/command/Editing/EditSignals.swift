import Glibc
import NotewrapSystem

// All that the signal handlers touch.
nonisolated(unsafe) private var caughtSignal: Int32 = 0
nonisolated(unsafe) private var editorID: pid_t = 0
nonisolated(unsafe) private var editorHasKeyboard: Bool = false
nonisolated(unsafe) private var lastWords: UnsafeMutablePointer<CChar>? = nil

/// Puts off the end of the process until the editor has ended, its text is stored and its file is removed.
enum EditSignals {
    /// How long the editor has to end after a signal, and then how long storing may take.
    private static var graceSeconds: UInt32 { 10 }

    /// The signal that asked the process to end.
    static var caught: Int32? { caughtSignal == 0 ? nil : caughtSignal }

    static func install() {
        editorHasKeyboard = tcgetpgrp(STDIN_FILENO) == getpgrp()
        signal(SIGALRM) { _ in
            if editorID != 0 {
                kill(editorID, SIGKILL)
            } else {
                if let lastWords { _ = write(STDERR_FILENO, lastWords, strlen(lastWords)) }
                _exit(128 + caughtSignal)
            }
        }
        for number in [SIGHUP, SIGINT, SIGQUIT, SIGTERM] {
            signal(number) { number in
                // Ctrl-C has reached the editor too, and is the editor's to interpret.
                if editorID != 0, editorHasKeyboard, number == SIGINT || number == SIGQUIT { return }
                if editorID != 0 { kill(editorID, number) }
                if caughtSignal == 0 { alarm(EditSignals.graceSeconds) }
                caughtSignal = number
            }
        }
    }

    /// Lets the next signal end the process at once. One that has been caught still ends it in time.
    static func uninstall() {
        for number in [SIGHUP, SIGINT, SIGQUIT, SIGTERM] { signal(number, SIG_DFL) }
    }

    /// What to print if the process has to end with the editor's file still there.
    static func sayIfCutShort(_ line: String) { lastWords = strdup(line + "\n") }

    /// Passes signals on to the editor while `wait` runs.
    static func passing(to id: pid_t, while wait: () throws -> Void) rethrows {
        editorID = id
        if let caught { kill(id, caught) }
        defer {
            if caught != nil { alarm(graceSeconds) }
            editorID = 0
        }
        try wait()
    }
}
