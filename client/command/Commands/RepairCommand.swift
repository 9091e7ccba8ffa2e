import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapSupport

/// `repair`.
struct RepairCommand: Sendable {
    /// Before a link has been followed.
    let given: Arguments
    let console: Console
    let opener: VaultOpener
    let credentials: CredentialSource

    func run() async throws {
        let vault = try await opener.openConnected()
        let account = try await vault.status().account
        let arguments: Arguments = try given.followingLinkFile(usesInvite: false)
        var connection = try ConnectionOptions(arguments)
        connection.dropsRelayKey = arguments.has(Options.relayKey) || arguments.has(Options.linkFile)
        let isGiven = [Options.allowHTTP, Options.caFile, Options.relayKey, Options.linkFile].contains(
            where: arguments.has)
        var lenient = connection
        lenient.allowsHTTP = true
        let relay = try arguments[Options.relay].map { try lenient.relayURL($0) }
        func repair(with credential: Credential?) async throws -> RepairOutcome {
            try await vault.repair(
                relay: relay, invite: arguments[Options.invite], credential: credential,
                connection: isGiven ? connection : nil)
        }
        var outcome: RepairOutcome?
        do {
            if !credentials.isNamed { outcome = try await repair(with: nil) }
        } catch let error as VaultError where error.code == .credentialRequired {
            console.tell(error.message)
        }
        if outcome == nil { outcome = try await credentials.use(account: account, purpose: "repair the vault", repair) }
        let words: [RepairOutcome?: String] = [
            .alreadyInStep: "The relay has this device's history.", .refilled: "The relay was filled from this device.",
            .merged: "The two histories were merged. Any other device that reports a fork needs 'notewrap repair' too.",
        ]
        console.tell(words[outcome] ?? "")
        if arguments.has(Options.caFile), try await vault.status().relayKey != nil {
            console.tell("The relay's key stays pinned, so no authority counts. To change that, add --relay-key none.")
        }
        try console.result(ofSync: await vault.syncFolder(), fields: [JSON.Field("repair", JSON(outcome?.rawValue))])
    }
}
