import Notewrap
import NotewrapCommandLine
import NotewrapSupport

/// `account delete`.
struct AccountCommands: Sendable {
    let arguments: Arguments
    let console: Console
    let opener: VaultOpener
    let credentials: CredentialSource

    func delete() async throws {
        let vault: Vault = try await opener.openConnected()
        let status: VaultStatus = try await vault.status()
        console.tell(
            "This deletes the account \(status.account) from \(status.relay) for good, and no device can sync or join "
                + "afterwards. Each device keeps its files. What only the relay has is lost: changes that no device "
                + "has fetched, old versions of attachments, and attachments that no device keeps.")
        if !arguments.has(PruneCommand.yes) { try confirm(status.account) }
        try await credentials.use(for: vault, purpose: "delete the account") {
            try await vault.deleteAccount(using: $0)
        }
        try console.result(
            ["deleted": .string(status.account), "relay": .string(status.relay)],
            [
                "Deleted. Your files stay.", "To delete this device's state and keys too: notewrap logout --force",
                "To put its notes on a relay again:          notewrap repair --relay URL",
            ])
    }

    private func confirm(_ account: String) throws {
        guard let terminal = Terminal() else { throw UsageError("That cannot be undone. To go ahead, add --yes.") }
        let answer: String = try terminal.ask("To go ahead, type the account's name: ") { $0.lowercased() }
        guard answer == account else {
            throw Failure(code: "cancelled", status: 1, message: "That is not the account's name. Nothing was deleted.")
        }
    }
}
