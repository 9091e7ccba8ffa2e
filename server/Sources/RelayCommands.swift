import Glibc
import NotewrapCommandLine
import NotewrapRelay
import NotewrapSupport

enum RelayCommands {
    typealias Action = @Sendable (Arguments) throws -> Void

    static let program: Program<Action> = Program(
        name: "notewrap-relay",
        summary: "Stores and passes on Notewrap vaults, which it cannot read.\n"
            + "Each option is also an environment variable: --open-signup is NOTEWRAP_RELAY_OPEN_SIGNUP=1.",
        options: [.data, .database],
        commands: [
            Command(
                "serve", summary: "Serve until SIGTERM or SIGINT.",
                options: [
                    .listen, .openSignUp, .publicURL, .certificate, .key, .proxies, .quota, .metricsListen,
                    .connections,
                    .connectionsPerAddress, .bodyMemory, .logRequests,
                ], example: "serve --data /var/lib/notewrap", action: serve),
            Command("invite", summary: "Print a single-use sign-up code.", example: "invite --data /var/lib/notewrap") {
                if !$0.has(.database), let directory = $0[.data], access(directory + "/relay.db", F_OK) != 0 {
                    printError(
                        "warning: \(directory.printable) has no relay yet, so this invite is for a new one there.")
                }
                try printLine(Relay(store: $0.store(creating: true)).invite())
            },
            Command(
                "account list", summary: "List the accounts and what they use.", options: [.json],
                example: "account list --data /var/lib/notewrap", action: listAccounts),
            Command(
                "account quota", ["NAME", "SIZE"], summary: "Set an account's quota, or put it back to 'default'.",
                example: "account quota ada 50GiB --data /var/lib/notewrap", action: setQuota),
            Command(
                "account delete", ["NAME"], summary: "Delete an account and all that it holds.", options: [.yes],
                example: "account delete ada --yes --data /var/lib/notewrap", action: deleteAccount),
            Command(
                "backup", ["FILE"], summary: "Write a consistent copy to a new file, while the relay serves.",
                example: "backup relay.backup --data /var/lib/notewrap", action: backUp),
            Command(
                "restore", ["FILE"], summary: "Load a backup into a store of either kind that has no accounts.",
                example: "restore relay.backup --database postgres:///notewrap", action: restore),
            Command(
                "healthcheck", summary: "Exit with 0 if the relay on this machine is ready, and with 1 if not.",
                options: [.listen, .metricsListen, .certificate], example: "healthcheck", action: checkHealth),
        ])
}
