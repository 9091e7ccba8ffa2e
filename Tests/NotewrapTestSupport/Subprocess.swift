import Foundation
import Testing

/// A child process in its own session, so with no terminal. It is killed with this object.
package final class Subprocess: @unchecked Sendable {
    package struct Result: Sendable {
        /// The exit code, or 128 plus the signal.
        package let status: Int32
        package let output: [UInt8]
        package let errors: String

        package var text: String { String(decoding: output, as: UTF8.self) }

        @discardableResult
        package func checked(sourceLocation: SourceLocation = #_sourceLocation) throws -> Result {
            try #require(status == 0, "\(errors)", sourceLocation: sourceLocation)
            return self
        }
    }

    private typealias CloseFrom = @convention(c) (UnsafeMutablePointer<posix_spawn_file_actions_t>, Int32) -> Int32

    /// The TPM library's sockets do not close on exec, and swtpm serves nobody else while a child holds one.
    private static let closeFrom: CloseFrom? = dlsym(nil, "posix_spawn_file_actions_addclosefrom_np")
        .map { unsafeBitCast($0, to: CloseFrom.self) }

    package let id: pid_t
    private let scratch: Scratch
    private var status: Int32?

    package init(_ arguments: [String], input: [UInt8] = [], environment: [String: String] = [:]) throws {
        scratch = try Scratch()
        var actions = posix_spawn_file_actions_t()
        var attributes = posix_spawnattr_t()
        posix_spawn_file_actions_init(&actions)
        posix_spawnattr_init(&attributes)
        posix_spawn_file_actions_addopen(&actions, 0, try scratch.write("in", input), O_RDONLY, 0)
        posix_spawn_file_actions_addopen(&actions, 1, scratch["out"], O_WRONLY | O_CREAT, 0o600)
        posix_spawn_file_actions_addopen(&actions, 2, scratch["err"], O_WRONLY | O_CREAT, 0o600)
        _ = Self.closeFrom?(&actions, 3)
        var (none, all) = (sigset_t(), sigset_t())
        sigfillset(&all)
        posix_spawnattr_setsigmask(&attributes, &none)
        posix_spawnattr_setsigdefault(&attributes, &all)
        let newSession: Int32 = 0x80
        posix_spawnattr_setflags(&attributes, Int16(newSession | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF))
        // A test's watcher must not reach the desktop of whoever runs it.
        let variables = ProcessInfo.processInfo.environment
            .merging(["DBUS_SESSION_BUS_ADDRESS": "disabled:"]) { _, own in own }.merging(environment) { _, own in own }
        let argv = arguments.map { strdup($0) } + [nil]
        let envp = variables.map { strdup("\($0)=\($1)") } + [nil]
        defer {
            for pointer in argv + envp { free(pointer) }
            posix_spawn_file_actions_destroy(&actions)
            posix_spawnattr_destroy(&attributes)
        }
        var id: pid_t = 0
        let failure = posix_spawnp(&id, arguments[0], &actions, &attributes, argv, envp)
        try #require(failure == 0, "cannot start \(arguments[0]): \(String(cString: strerror(failure)))")
        self.id = id
    }

    deinit { stop(SIGKILL) }

    package static func run(
        _ arguments: [String], input: [UInt8] = [], environment: [String: String] = [:]
    ) throws -> Result {
        try Subprocess(arguments, input: input, environment: environment).wait()
    }

    /// Whether a program of this name is on the path.
    package static func exists(_ name: String) -> Bool {
        (ProcessInfo.processInfo.environment["PATH"] ?? "").split(separator: ":").contains {
            access("\($0)/\(name)", X_OK) == 0
        }
    }

    /// The path of one of this package's executables, from the same build as the tests.
    package static func product(_ name: String) -> String {
        let directory = ProcessInfo.processInfo.environment["NOTEWRAP_TEST_PROGRAMS"] ?? Bundle.main.bundlePath
        return directory + "/" + name
    }

    package var output: String { scratch.text("out") ?? "" }
    package var errors: String { scratch.text("err") ?? "" }

    package var isRunning: Bool {
        reap(WNOHANG)
        return status == nil
    }

    package func wait() throws -> Result {
        try eventually("the process ends", seconds: 300) { !isRunning }
        return Result(status: status ?? -1, output: scratch.bytes("out") ?? [], errors: errors)
    }

    /// Signals the process and its children, and waits for it.
    @discardableResult
    package func stop(_ signal: Int32 = SIGTERM) -> Int32? {
        if isRunning { kill(-id, signal) }
        while status == nil { reap(0) }
        return status
    }

    package func send(_ signal: Int32) { if isRunning { kill(id, signal) } }

    private func reap(_ options: Int32) {
        var raw: Int32 = 0
        guard status == nil, waitpid(id, &raw, options) == id else { return }
        status = raw & 0x7f == 0 ? (raw >> 8) & 0xff : 128 + (raw & 0x7f)
    }
}

/// Waits for something that another process will do. The limit only ends a test that would hang.
package func eventually(
    _ what: String, seconds: Double = 60, sourceLocation: SourceLocation = #_sourceLocation,
    _ condition: () throws -> Bool
) throws {
    let deadline = ContinuousClock.now + .seconds(seconds)
    while try !condition() {
        try #require(ContinuousClock.now < deadline, "gave up waiting until \(what)", sourceLocation: sourceLocation)
        usleep(3000)
    }
}
