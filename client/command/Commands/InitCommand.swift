import Notewrap
import NotewrapCommandLine
import NotewrapKeyStore
import NotewrapSupport
import NotewrapSystem

/// `init`.
struct InitCommand: Sendable {
    static let shared: Option = Option(
        "shared", summary: "For a vault that other people will be in: it gets an owner's code, and no password.")

    /// Before any question has been answered.
    let given: Arguments
    let console: Console

    func run() async throws {
        try Vault.requireVacant(given.home())
        let arguments = try EnrolmentQuestions.completing(given, isNewVault: true, console: console)
        let plan = try EnrolmentPlan(arguments, isNewVault: true)
        let keyStores = try KeyStores(arguments: arguments, console: console)
        let provider = try await keyStores.choose()
        let credentials = CredentialSource(arguments: arguments, console: console)
        try credentials.site()?.requireApart(fromRelay: plan.relay.absoluteString)
        // Any device in the vault could guess at a password offline.
        let ownerCode: RecoveryCode? = arguments.has(Self.shared) && !credentials.isNamed ? RecoveryCode() : nil
        let credential: Credential =
            try ownerCode.map(Credential.recoveryCode)
            ?? credentials.credential(account: plan.account, purpose: "create a vault", isNew: true)
        var invite = arguments[Options.invite]
        // Another try would make another passkey.
        let (vault, code) = try await console.retrying(.inviteRequired, if: credential.kind != .passkey) { terminal in
            invite = try terminal?.askForLink("Invite: ", accept: arguments.invite(in:)) ?? invite
            return try await Vault.create(
                relay: plan.relay, account: plan.account, credential: credential, invite: invite, directory: plan.home,
                keyProvider: provider, deviceName: plan.deviceName, connection: plan.connection,
                folder: plan.folder.map { resolvedPath($0.path) }, tracksCode: true, tracksCredential: ownerCode != nil)
        }

        let firstSync = FirstSync(plan: plan, keyStores: keyStores, console: console, allowsUnignored: false)
        let relay = plan.relay.absoluteString
        let key: RelayKey? = plan.connection.relayKey
        let handover = CodeHandover(code: code, vault: vault, console: console, ownerCode: ownerCode)
        guard console.wantsJSON else {
            // Shown before anything else can fail.
            let reminder: [String] = credential.kind == .passkey ? [Keepsakes.besidePasskey] : []
            await handover.show(
                (ownerCode?.ownerSheet ?? []) + code.sheet(relay: relay, key: key, account: plan.account) + reminder + [
                    ""
                ])
            return try await firstSync.run(vault, fields: []) { handover.confirmSaved() }
        }
        let fields: JSON = [
            "recoveryCode": .string(code.text), "relay": .string(relay), "account": .string(plan.account),
            "relayKey": JSON(key?.description), "ownerCode": JSON(ownerCode?.text),
        ]
        try await handover.showInJSON { try await firstSync.run(vault, fields: fields.fields ?? []) }
    }
}
