import Dispatch
import NotewrapCommandLine
import NotewrapHTTPServer
import NotewrapRelay
import NotewrapSQLite
import NotewrapSupport
import NotewrapSystem

enum RelayCommands {
    typealias Action = @Sendable (Arguments) throws -> Void

    private static let data: Option = Option("data", "DIR", summary: "The directory of the relay's SQLite database.")
    private static let listen: Option = Option(
        "listen", "HOST:PORT", summary: "Where to listen. The default is 127.0.0.1:8484.")
    private static let openSignUp: Option = Option("open-signup", summary: "Let anyone sign up, without an invite.")
    private static let publicURL: Option = Option(
        "public-url", "URL", summary: "Take only logins that were signed for this address.")

    static let program: Program<Action> = Program(
        name: "notewrap-relay",
        summary: "Stores and passes on Notewrap vaults, which it cannot read.\n"
            + "Each option is also an environment variable: --open-signup is NOTEWRAP_RELAY_OPEN_SIGNUP=1.",
        options: [data],
        commands: [
            Command(
                "serve", summary: "Serve until SIGTERM or SIGINT.", options: [listen, openSignUp, publicURL],
                example: "serve --data /var/lib/notewrap", action: serve),
            Command("invite", summary: "Print a single-use sign-up code.", example: "invite --data /var/lib/notewrap") {
                try printLine(Relay(store: store($0)).invite())
            },
        ])

    static func addingEnvironment(to given: Arguments, of command: Command<Action>) throws -> Arguments {
        var arguments = given
        for option in program.options + command.options where !given.has(option) {
            let variable = "NOTEWRAP_RELAY_" + String(option.name.uppercased().map { $0 == "-" ? "_" : $0 })
            guard let value = environmentValue(variable) else { continue }
            if option.value == nil {
                guard !["0", "false", "no", "off"].contains(value.lowercased()) else { continue }
                guard ["1", "true", "yes", "on"].contains(value.lowercased()) else {
                    throw UsageError("\(variable) takes 1 or 0.")
                }
            }
            arguments.values[option.name] = Bytes(value.utf8)
        }
        return arguments
    }

    private static func store(_ arguments: Arguments) throws -> any RelayStore {
        let directory = try arguments.required(data)
        do {
            return try SQLiteRelayStore(directory: directory)
        } catch Schema.Mismatch.newer {
            throw UsageError(
                "A newer version of the relay wrote \(directory.printable). It was left untouched: upgrade.")
        } catch Schema.Mismatch.foreign {
            throw UsageError(
                "The relay.db in \(directory.printable) is not a Notewrap relay's. Choose another directory.")
        }
    }

    @Sendable private static func serve(_ arguments: Arguments) throws {
        let address = arguments[listen] ?? "127.0.0.1:8484"
        guard let colon = address.lastIndex(of: ":"), let port = UInt16(address[address.index(after: colon)...]),
            colon > address.startIndex
        else { throw UsageError("--listen takes a host and a port, such as 127.0.0.1:8484 or [::]:8484.") }
        let url = arguments[publicURL].map { String($0.reversed().drop { $0 == "/" }.reversed()) }
        let relay = try Relay(
            store: store(arguments), configuration: .init(openSignUp: arguments.has(openSignUp), publicURL: url))

        let stop = DispatchSemaphore(value: 0)
        let signals = onTermination { stop.signal() }
        let server: HTTPServer
        do {
            server = try RelayService(relay: relay, log: log).listen(
                host: address[..<colon].filter { !"[]".contains($0) }, port: Int(port))
        } catch let error as ListenError {
            throw ListenError("cannot listen on \(address.printable): \(error)")
        }
        if try !arguments.has(openSignUp) && !relay.hasAccounts() {
            log("no accounts yet; single-use invite: \(try relay.invite())")
        }
        log("listening on http://\(address[..<colon]):\(server.port)")
        withExtendedLifetime(signals) { stop.wait() }
        server.stop()
        log("stopped")
    }

    @Sendable private static func log(_ message: String) {
        printError("\(timestamp(milliseconds: SystemClock().now)) \(message)")
    }
}
