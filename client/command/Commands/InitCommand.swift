import Notewrap
import NotewrapCommandLine
import NotewrapKeyStore
import NotewrapSupport
import NotewrapSystem

/// `init`.
struct InitCommand: Sendable {
    /// Before any question has been answered.
    let given: Arguments
    let console: Console

    func run() async throws {
        try Vault.requireVacant(given.home())
        let arguments = try EnrolmentQuestions.completing(given, isNewVault: true, console: console)
        let plan = try EnrolmentPlan(arguments, isNewVault: true)
        let keyStores = try KeyStores(arguments: arguments, console: console)
        let provider = try await keyStores.choose()
        let credential = try CredentialSource(arguments: arguments, console: console)
            .credential(account: plan.account, purpose: "create a vault", isNew: true)
        var invite = arguments[Options.invite]
        // Another try would make another passkey.
        let (vault, code) = try await console.retrying(.inviteRequired, if: credential.kind == .password) { terminal in
            invite = try terminal?.askForLink("Invite: ", accept: arguments.invite(in:)) ?? invite
            return try await Vault.create(
                relay: plan.relay, account: plan.account, credential: credential, invite: invite, directory: plan.home,
                keyProvider: provider, deviceName: plan.deviceName, connection: plan.connection,
                folder: plan.folder.map { resolvedPath($0.path) }, tracksCode: true)
        }

        let firstSync = FirstSync(plan: plan, keyStores: keyStores, console: console, allowsUnignored: false)
        let relay = plan.relay.absoluteString
        let key: RelayKey? = plan.connection.relayKey
        let handover = CodeHandover(code: code, vault: vault, console: console)
        guard console.wantsJSON else {
            // Shown before anything else can fail.
            await handover.show(code.sheet(relay: relay, key: key, account: plan.account) + [""])
            return try await firstSync.run(vault, fields: []) { handover.confirmSaved() }
        }
        let fields: JSON = [
            "recoveryCode": .string(code.text), "relay": .string(relay), "account": .string(plan.account),
            "relayKey": JSON(key?.description),
        ]
        try await handover.showInJSON { try await firstSync.run(vault, fields: fields.fields ?? []) }
    }
}
