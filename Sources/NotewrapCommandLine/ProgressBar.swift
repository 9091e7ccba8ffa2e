import Dispatch
import Glibc
import NotewrapSupport
import NotewrapSystem
import Synchronization

/// Shows long work on one line of the terminal at standard error. Any thread may report to it.
package final class ProgressBar: Sendable {
    private struct State {
        var line: ProgressLine = ProgressLine()
        /// Redraws, so that a stall shows as a falling rate. Nil while no work is under way.
        var timer: (any DispatchSourceTimer)?
        var isDrawn: Bool = false
    }

    /// Work that ends sooner shows nothing.
    private static let delay: DispatchTimeInterval = .milliseconds(300)
    private static let interval: DispatchTimeInterval = .milliseconds(100)

    private let state: Mutex<State> = Mutex(State())
    private let origin: ContinuousClock.Instant = .now

    /// Nil unless standard error is a terminal that can redraw a line.
    package init?() {
        guard File.standardError.takesControlSequences else { return nil }
    }

    package func update(_ activity: String, completed: Int, total: Int) {
        state.withLock { state in
            state.line.record(activity, completed: completed, total: total, at: .now - origin)
            guard state.timer == nil else { return }
            let timer = DispatchSource.makeTimerSource(queue: DispatchQueue(label: "notewrap.progress"))
            timer.setEventHandler { [weak self] in self?.draw() }
            timer.schedule(deadline: .now() + Self.delay, repeating: Self.interval)
            timer.resume()
            state.timer = timer
        }
    }

    /// Erases the line. Call before printing anything else.
    package func clear() {
        state.withLock { state in
            state.timer?.cancel()
            if state.isDrawn { Self.replaceLine(with: "") }
            state = State()
        }
    }

    private func draw() {
        // A job in the background must not write over what the user is typing.
        guard [getpgrp(), -1].contains(tcgetpgrp(STDERR_FILENO)) else { return }
        var size = winsize()
        let columns = ioctl(STDERR_FILENO, UInt(TIOCGWINSZ), &size) == 0 && size.ws_col > 0 ? Int(size.ws_col) : 80
        state.withLock { state in
            guard state.timer != nil else { return }
            Self.replaceLine(with: state.line.text(at: .now - origin, width: columns - 1))
            state.isDrawn = true
        }
    }

    private static func replaceLine(with text: String) {
        try? File.standardError.write(Bytes("\r\(text)\u{1b}[K".utf8)[...])
    }
}
