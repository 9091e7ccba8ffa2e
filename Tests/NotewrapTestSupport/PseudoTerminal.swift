import Foundation
import Testing

/// A program on a terminal of its own, with a test at the keyboard.
package final class PseudoTerminal {
    /// Swift's Glibc module leaves out `posix_openpt` and its kin, so these are the kernel's own requests.
    private static let (unlockRequest, numberRequest): (UInt, UInt) = (0x4004_5431, 0x8004_5430)

    package let process: Subprocess
    private let master: Int32
    private var received: [UInt8] = []
    /// How much of `received` earlier waits have passed over.
    private var seen = 0

    package init(_ arguments: [String], environment: [String: String] = [:], columns: UInt16 = 100) throws {
        master = open("/dev/ptmx", O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK)
        var (unlocked, number): (Int32, Int32) = (0, 0)
        var size = winsize(ws_row: 50, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0)
        let results = [
            ioctl(master, Self.unlockRequest, &unlocked), ioctl(master, Self.numberRequest, &number),
            ioctl(master, UInt(TIOCSWINSZ), &size),
        ]
        try #require(results == [0, 0, 0], "cannot open a pseudo-terminal")
        // The first terminal that a session's leader opens becomes its controlling one.
        process = try Subprocess(
            ["sh", "-c", "exec <>/dev/pts/\(number) >&0 2>&0; exec \"$@\"", "sh"] + arguments,
            environment: ["TERM": "xterm", "NO_COLOR": "1"].merging(environment) { _, own in own })
    }

    deinit { close(master) }

    /// All that the program has printed, and the echo of what was typed.
    package var screen: String {
        var buffer = [UInt8](repeating: 0, count: 65_536)
        while case let count = read(master, &buffer, buffer.count), count > 0 { received += buffer[..<count] }
        return String(decoding: received, as: UTF8.self).replacingOccurrences(of: "\r\n", with: "\n")
    }

    package func type(_ keys: String) { #expect(write(master, keys, keys.utf8.count) == keys.utf8.count) }

    /// Waits for text that comes after what the last wait found, and returns all that came up to it.
    @discardableResult
    package func expect(_ text: String, sourceLocation: SourceLocation = #_sourceLocation) throws -> String {
        var found: Range<Int>?
        try eventually("the terminal shows '\(text)'", sourceLocation: sourceLocation) {
            let wasRunning = process.isRunning
            let shown = screen
            found = received[seen...].firstRange(of: text.utf8)
            try #require(found != nil || wasRunning, "no '\(text)' in: \(shown)", sourceLocation: sourceLocation)
            return found != nil
        }
        let end = found?.upperBound ?? seen
        defer { seen = end }
        return String(decoding: received[seen..<end], as: UTF8.self)
    }

    package func answer(_ question: String, _ line: String, sourceLocation: SourceLocation = #_sourceLocation) throws {
        try expect(question, sourceLocation: sourceLocation)
        type(line + "\n")
    }

    /// Waits for the program to end in this way, and returns the screen.
    @discardableResult
    package func finish(status: Int32 = 0, sourceLocation: SourceLocation = #_sourceLocation) throws -> String {
        try eventually("the program ends", sourceLocation: sourceLocation) {
            _ = screen
            return !process.isRunning
        }
        try #require(try process.wait().status == status, "\(screen)", sourceLocation: sourceLocation)
        return screen
    }
}

extension Device {
    package func onTerminal(_ arguments: [String], environment more: [String: String] = [:]) throws -> PseudoTerminal {
        try PseudoTerminal(commandLine(arguments), environment: environment.merging(more) { _, own in own })
    }
}
