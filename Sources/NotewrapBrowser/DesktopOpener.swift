import Dispatch
import FoundationEssentials
import Glibc

/// Opens an address in the desktop's browser. Every user can read a program's arguments, so the launcher gets only
/// the path of an owner-only file that redirects to the address.
package struct DesktopOpener: Sendable {
    private let launcher: String
    private let places: [String]

    /// - Parameter places: Where the file may go, the best first. A snap has a `/tmp` of its own, and reads neither the
    ///   runtime directory nor hidden files, so only the top of the home directory suits every browser.
    package init(launcher: String = "xdg-open", places: [String]? = nil) {
        self.launcher = launcher
        let environment = ProcessInfo.processInfo.environment
        self.places = places ?? [environment["HOME"], environment["XDG_RUNTIME_DIR"], "/tmp"].compactMap(\.self)
    }

    /// Keep the result until the page has opened. Failure is silent, as the user has been shown the address.
    package func open(_ address: String) -> RedirectFile? {
        var redirect: RedirectFile?
        for place in places where redirect == nil { redirect = RedirectFile(to: address, in: place) }
        guard let redirect, let child = spawn(with: redirect.path) else { return nil }
        // The launcher may live as long as the browser does.
        DispatchQueue(label: "notewrap.browser-launcher").async { [weak redirect] in
            var status: Int32 = 0
            while waitpid(child, &status, 0) < 0, errno == EINTR {}
            if status != 0 { redirect?.remove() }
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
