import Glibc
import NotewrapCommandLine
import NotewrapSupport
import NotewrapSystem

/// The user's editor.
struct Editor: Sendable {
    enum Ending: Equatable, Sendable {
        case exited(Int32)
        case killed(Int32)
    }

    /// A shell command, to which the file's name is added.
    let command: String

    init() throws {
        if let chosen = environmentValue("VISUAL") ?? environmentValue("EDITOR") {
            command = chosen
        } else if File.standardInput.isTerminal {
            command = access("/usr/bin/editor", X_OK) == 0 ? "/usr/bin/editor" : "vi"
        } else {
            throw UsageError("There is no terminal, so name an editor in VISUAL or EDITOR, or use: notewrap put PATH")
        }
    }

    /// Runs the editor to its end.
    ///
    /// - Parameter sparingOutput: Sends what it prints to standard error.
    func run(on path: Bytes, sparingOutput: Bool) throws -> Ending {
        // Where the shell can make way for the editor, signals reach the editor itself.
        let isSimple = !command.contains { ";&|(\n".contains($0) } && !command.prefix { $0 != " " }.contains("=")
        let script = (isSimple ? "exec " : "") + command + " \"$1\""
        let words = ["sh", "-c", script, "sh"].map { Bytes($0.utf8) } + [path]
        let argv = words.map { $0.withCString { strdup($0) } } + [nil]
        var actions = posix_spawn_file_actions_t()
        var attributes = posix_spawnattr_t()
        posix_spawn_file_actions_init(&actions)
        posix_spawnattr_init(&attributes)
        defer {
            for word in argv { free(word) }
            posix_spawn_file_actions_destroy(&actions)
            posix_spawnattr_destroy(&attributes)
        }
        if sparingOutput { posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO) }
        // This thread blocks most signals and the process ignores two, which the editor must not inherit.
        var none = sigset_t()
        var ignored = sigset_t()
        for number in [SIGPIPE, SIGXFSZ] { sigaddset(&ignored, number) }
        posix_spawnattr_setsigmask(&attributes, &none)
        posix_spawnattr_setsigdefault(&attributes, &ignored)
        posix_spawnattr_setflags(&attributes, Int16(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF))
        signal(SIGCHLD, SIG_DFL)

        var id: pid_t = 0
        var status: Int32 = 0
        let failure = posix_spawn(&id, "/bin/sh", &actions, &attributes, argv, environ)
        guard failure == 0 else { throw SystemError(failure, "start the editor") }
        try EditSignals.passing(to: id) { _ = try systemCall("wait for the editor") { waitpid(id, &status, 0) } }
        return status & 0x7f == 0 ? .exited(status >> 8 & 0xff) : .killed(status & 0x7f)
    }
}

extension Editor.Ending {
    var wasKilled: Bool { if case .killed = self { true } else { false } }

    var problem: String? {
        switch self {
        case .exited(0): nil
        case .exited(126), .exited(127): "could not be started"
        case .exited(let status): "exited with status \(status)"
        case .killed(let number): "was ended by signal \(number)"
        }
    }
}
