import Glibc
import NotewrapCommandLine
import NotewrapProtocol
import NotewrapSupport
import NotewrapSystem

/// The terminal's settings while echo is off, for the signal handler that must put them back.
nonisolated(unsafe) private var hiddenInput: (descriptor: Int32, settings: termios) = (-1, termios())

/// Asks the user. There is none unless standard input is a terminal.
struct Terminal {
    static let tries: Int = 5
    private static let lineLimit: Int = 8192
    /// The longest pause between two lines of one paste.
    private static let pasteMilliseconds: Int32 = 300

    private let file: File

    init?() {
        guard File.standardInput.isTerminal else { return nil }
        file = (try? File(Bytes("/dev/tty".utf8), flags: O_RDWR)) ?? .standardInput
    }

    func ask(_ question: String) throws -> String {
        try file.write(Bytes(question.utf8)[...])
        var line: Bytes = []
        while line.count <= Self.lineLimit {
            guard let byte = try file.read(upTo: 1).first else { throw CancellationError() }
            if byte == 0x0a {
                guard let text = String(validating: line, as: UTF8.self) else {
                    throw UsageError("What was typed is not UTF-8. Set the terminal's encoding to UTF-8.")
                }
                return text
            }
            line.append(byte)
        }
        throw UsageError("An answer has at most \(Self.lineLimit) bytes.")
    }

    /// Asks again, with the reason, if `accept` throws. It gets the answer without the spaces around it.
    func ask<Value>(_ question: String, accept: (String) throws -> Value) throws -> Value {
        try insist(on: { try ask(question) }, accept: accept)
    }

    /// The same where the answer may be a link, which mail may have broken into lines.
    func askForLink<Value>(_ question: String, accept: (String) throws -> Value) throws -> Value {
        try insist(on: { try completingLink(ask(question)) }, accept: accept)
    }

    private func insist<Value>(on read: () throws -> String, accept: (String) throws -> Value) throws -> Value {
        var triesLeft = Self.tries
        while true {
            var answer = try read().drop(while: \.isWhitespace)
            while answer.last?.isWhitespace == true { answer.removeLast() }
            do {
                return try accept(String(answer))
            } catch {
                discardInput()
                guard triesLeft > 1, !(error is CancellationError) else { throw error }
                triesLeft -= 1
                try file.write(Bytes((Failure(error).message + "\n").utf8)[...])
            }
        }
    }

    /// Adds the lines that were pasted with the start of a link.
    private func completingLink(_ start: String) throws -> String {
        guard InviteLink.isMeant(by: start) else { return start }
        defer { discardInput() }
        var text: String = start
        while !InviteLink.isWhole(text), text.utf8.count <= Self.lineLimit, try isMoreComing() {
            text += "\n" + (try ask(""))
        }
        return text
    }

    private func isMoreComing() throws -> Bool {
        var request: pollfd = pollfd(fd: file.descriptor, events: Int16(POLLIN), revents: 0)
        if poll(&request, 1, Self.pasteMilliseconds) > 0 { return true }
        // A paste's last line waits for Enter, and until then shows only outside canonical mode.
        var usual: termios = termios()
        try systemCall("read the terminal's settings") { tcgetattr(file.descriptor, &usual) }
        var bytewise: termios = usual
        bytewise.c_lflag &= ~tcflag_t(ICANON)
        try systemCall("change the terminal's settings") { tcsetattr(file.descriptor, TCSANOW, &bytewise) }
        defer { tcsetattr(file.descriptor, TCSANOW, &usual) }
        return poll(&request, 1, 0) > 0
    }

    /// The rest of a paste must reach neither the next question nor the shell.
    private func discardInput() { tcflush(file.descriptor, TCIFLUSH) }

    func confirm(_ question: String, suggesting usual: Bool) throws -> Bool {
        try ask(question + (usual ? " [Y/n] " : " [y/N] ")) { answer in
            guard let choice = ["": usual, "y": true, "yes": true, "n": false, "no": false][answer.lowercased()] else {
                throw UsageError("Answer yes or no.")
            }
            return choice
        }
    }

    /// A question that cancelling the task ends. Only a yes that is typed after it counts as one.
    func confirmUnlessCancelled(_ question: String) async throws -> Bool {
        discardInput()
        try file.write(Bytes((question + " [y/N] ").utf8)[...])
        var request: pollfd = pollfd(fd: file.descriptor, events: Int16(POLLIN), revents: 0)
        while poll(&request, 1, 0) <= 0 { try await Task.sleep(for: .milliseconds(50)) }
        return ["y", "yes"].contains(try ask("").lowercased().filter { !$0.isWhitespace })
    }

    func askHidden(_ question: String) throws -> String {
        var settings = termios()
        try systemCall("turn off the terminal's echo") { tcgetattr(file.descriptor, &settings) }
        hiddenInput = (file.descriptor, settings)
        let signals = [SIGINT, SIGTERM, SIGHUP, SIGQUIT]
        let previous = signals.map {
            signal($0) { number in
                tcsetattr(hiddenInput.descriptor, TCSANOW, &hiddenInput.settings)
                _exit(128 + number)
            }
        }
        defer {
            tcsetattr(file.descriptor, TCSANOW, &hiddenInput.settings)
            for (number, handler) in zip(signals, previous) { signal(number, handler) }
        }
        settings.c_lflag = settings.c_lflag & ~tcflag_t(ECHO) | tcflag_t(ECHONL)
        try systemCall("turn off the terminal's echo") { tcsetattr(file.descriptor, TCSANOW, &settings) }
        return try ask(question)
    }
}
