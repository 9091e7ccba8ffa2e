import NotewrapCommandLine

enum RelayCommands {
    typealias Action = @Sendable (Arguments) throws -> Void

    static let program: Program<Action> = Program(
        name: "notewrap-relay",
        summary: "Stores and passes on Notewrap vaults, which it cannot read.\n"
            + "Each option is also an environment variable: --open-signup is NOTEWRAP_RELAY_OPEN_SIGNUP=1.",
        options: [.data, .database, .blobs, .s3Endpoint],
        commands: [
            Command(
                "serve", summary: "Serve until SIGTERM or SIGINT.",
                options: [
                    .listen, .openSignUp, .publicURL, .tls, .certificate, .key, .proxies, .quota, .metricsListen,
                    .connections,
                    .connectionsPerAddress, .bodyMemory, .logRequests,
                ], example: "serve --data /var/lib/notewrap", action: serve),
            Command(
                "invite", summary: "Print a sign-up code, or a link to paste into 'notewrap init'.",
                options: [.link, .linkAddress, .uses], example: "invite --link --data /var/lib/notewrap", action: invite
            ),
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
                "blobs move", summary: "Move the blobs from --blobs to another place. Run it again to resume.",
                options: [.target], example: "blobs move --to s3://notes/relay --data /var/lib/notewrap",
                action: moveBlobs),
            Command(
                "tls fingerprint", summary: "Print the fingerprint of the key that devices pin.",
                example: "tls fingerprint --data /var/lib/notewrap", action: showFingerprint),
            Command(
                "tls backup", ["FILE"], summary: "Copy the key of --tls auto to a new file. No other backup has it.",
                options: [.key], example: "tls backup relay-key.pem --data /var/lib/notewrap", action: backUpKey),
            Command(
                "tls forget", summary: "Let the relay start with another key than the one that devices know.",
                options: [.yes], example: "tls forget --yes --data /var/lib/notewrap", action: forgetKey),
            Command(
                "healthcheck", summary: "Exit with 0 if the relay on this machine is ready, and with 1 if not.",
                options: [.listen, .metricsListen, .tls, .certificate], example: "healthcheck", action: checkHealth),
        ])
}
