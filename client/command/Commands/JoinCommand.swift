import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapKeyStore
import NotewrapSupport

/// `join`.
struct JoinCommand: Sendable {
    /// Before any question has been answered.
    let given: Arguments
    let console: Console

    func run() async throws {
        let typedPIN = TypedPIN()
        let arguments = try await completedArguments(typedPIN: typedPIN)
        let plan = try EnrolmentPlan(arguments, isNewVault: false)
        let keyStores = try KeyStores(arguments: arguments, console: console)
        let exclusions = try await exclusions(keyStores)
        let provider = try await keyStores.choose()
        let vault =
            if let link = arguments.pairingLink {
                try await pair(by: link, plan, provider, keyStores)
            } else {
                try await enrol(
                    with: CredentialSource(arguments: arguments, console: console, typedPIN: typedPIN), plan, provider,
                    keyStores)
            }
        let firstSync = FirstSync(
            plan: plan, keyStores: keyStores, console: console, allowsUnignored: arguments.has(Options.allowUnignored),
            exclusions: exclusions)
        try await firstSync.run(vault, fields: [])
    }

    private func enrol(
        with credentials: CredentialSource, _ plan: EnrolmentPlan, _ provider: any StorageKeyProvider,
        _ keyStores: KeyStores
    ) async throws -> Vault {
        let arguments = credentials.arguments
        let wasAccountTyped = !given.has(Options.account)
        var account = plan.account
        return try await console.retrying(.credentialRefused, if: wasAccountTyped || !credentials.isNamed) { terminal in
            if let terminal, wasAccountTyped { account = try terminal.askForAccount(suggesting: account) }
            return try await credentials.use(account: account, purpose: "add this device to the vault") { credential in
                try await replacingState(keyStores) {
                    try await Vault.enrol(
                        relay: plan.relay, account: account, credential: credential, directory: plan.home,
                        keyProvider: provider, deviceName: plan.deviceName, expecting: arguments[Options.expect],
                        connection: plan.connection, isReadOnly: arguments.has(Options.readOnly),
                        mirroredTo: plan.folder)
                }
            }
        }
    }

    private func pair(
        by link: PairingLink, _ plan: EnrolmentPlan, _ provider: any StorageKeyProvider, _ keyStores: KeyStores
    ) async throws -> Vault {
        console.tell("Joining the account \(link.account) at \(plan.relay.absoluteString).")
        // A signal becomes an error, so that the half-made state is removed, and an old one put back.
        let vault: Vault = try await untilTerminated {
            try await replacingState(keyStores) {
                try await Vault.enrol(
                    link: link, relay: plan.relay, directory: plan.home, keyProvider: provider,
                    deviceName: plan.deviceName, connection: plan.connection, mirroredTo: plan.folder
                ) { request in
                    console.tell("This device's ID is \(request.deviceID), and the pairing code is \(request.code).")
                    console.tell("Check that the other device shows that code, and say yes there.")
                }
            }
        }
        if try await vault.status().isReadOnly {
            console.tell("This device is read-only. Edits in its folder stay there, and are not sent.")
        }
        return vault
    }

    private func replacingState(_ keyStores: KeyStores, during enrol: () async throws -> Vault) async throws -> Vault {
        guard given.has(Options.replaceState) else { return try await enrol() }
        return try await StateReplacement(keyStores: keyStores, console: console).settingAside(during: enrol)
    }

    /// Those of the state that is replaced, and then those that were given.
    private func exclusions(_ keyStores: KeyStores) async throws -> Exclusions {
        let patterns = try ExclusionCommands.patterns(given.lists[Options.exclude.name] ?? [])
        guard given.has(Options.replaceState) else { return try Exclusions().excluding(patterns) }
        return try await StateReplacement(keyStores: keyStores, console: console).exclusionsToKeep().excluding(patterns)
    }

    /// Fills in the options that were left out, from the state that is replaced and from the user.
    private func completedArguments(typedPIN: TypedPIN) async throws -> Arguments {
        var arguments = given
        var past: RelayTrust.Past = .nothing
        if given.has(Options.replaceState) {
            let old = StateReplacement(keyStores: try KeyStores(arguments: given, console: console), console: console)
            if !given.has(Options.folder), let folder = await old.folderToKeep() {
                arguments.set(Options.folder, folder)
            }
            past = await old.formerRelay()
        } else {
            try Vault.requireVacant(given.home())
        }
        let credentials = CredentialSource(arguments: arguments, console: console, typedPIN: typedPIN)
        let offer = try await PasskeyOffer(credentials: credentials, console: console).choice()
        return try EnrolmentQuestions.completing(
            arguments, isNewVault: false, past: past, offer: offer, console: console)
    }
}
