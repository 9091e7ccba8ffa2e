import Dispatch
import FoundationEssentials
import Glibc

/// Opens an address in the desktop's browser. Every user can read a program's arguments, so the launcher gets only
/// the path of an owner-only file that redirects to the address.
package struct DesktopOpener: Sendable {
    private let launcher: String

    package init(launcher: String = "xdg-open") { self.launcher = launcher }

    /// The file that leads to the page. It is removed with this object.
    package final class Redirect: Sendable {
        private let directory: String
        fileprivate var path: String { directory + "/passkey.html" }

        fileprivate init?(to address: String) {
            let parent = getenv("XDG_RUNTIME_DIR").map { String(cString: $0) }.flatMap { $0.hasPrefix("/") ? $0 : nil }
            guard let directory = parent.flatMap(Self.privateDirectory) ?? Self.privateDirectory(in: "/tmp") else {
                return nil
            }
            self.directory = directory
            let page = """
                <!doctype html><meta charset="utf-8"><meta http-equiv="refresh" content="0;url=\(address)">
                <title>Passkey</title><a href="\(address)">Continue to the passkey page</a>
                """
            let file = Glibc.open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0o600)
            guard file >= 0 else { return nil }
            defer { close(file) }
            guard write(file, page, page.utf8.count) == page.utf8.count else { return nil }
        }

        deinit {
            unlink(path)
            rmdir(directory)
        }

        private static func privateDirectory(in parent: String) -> String? {
            var template = Array((parent + "/notewrap-XXXXXX").utf8CString)
            return template.withUnsafeMutableBufferPointer {
                $0.baseAddress.flatMap(mkdtemp).map { String(cString: $0) }
            }
        }
    }

    /// Keep the result until the ceremony ends. Failure is silent, as the user has been shown the address.
    package func open(_ address: String) -> Redirect? {
        guard let redirect = Redirect(to: address), let child = spawn(with: redirect.path) else { return nil }
        // The launcher may live as long as the browser does.
        DispatchQueue(label: "notewrap.browser-launcher").async {
            while waitpid(child, nil, 0) < 0, errno == EINTR {}
        }
        return redirect
    }

    /// The child gets a session of its own and no streams, so that Ctrl-C spares the browser, and neither its chatter
    /// nor a text browser can take over the terminal.
    private func spawn(with path: String) -> pid_t? {
        var actions = posix_spawn_file_actions_t()
        var attributes = posix_spawnattr_t()
        let variables = ProcessInfo.processInfo.environment.map { "\($0)=\($1)" }
        let (arguments, environment) = (Self.cStrings([launcher, path]), Self.cStrings(variables))
        posix_spawn_file_actions_init(&actions)
        posix_spawnattr_init(&attributes)
        defer {
            posix_spawn_file_actions_destroy(&actions)
            posix_spawnattr_destroy(&attributes)
            for string in arguments + environment { free(string) }
        }
        for stream: Int32 in 0...2 { posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0) }
        var (none, all) = (sigset_t(), sigset_t())
        sigfillset(&all)
        posix_spawnattr_setsigmask(&attributes, &none)
        posix_spawnattr_setsigdefault(&attributes, &all)
        let newSession: Int32 = 0x80
        posix_spawnattr_setflags(&attributes, Int16(newSession | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF))
        var child: pid_t = 0
        return posix_spawnp(&child, launcher, &actions, &attributes, arguments, environment) == 0 ? child : nil
    }

    private static func cStrings(_ strings: [String]) -> [UnsafeMutablePointer<CChar>?] {
        strings.map { strdup($0) } + [nil]
    }
}
