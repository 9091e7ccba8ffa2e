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
        let arguments = try await completedArguments()
        let plan = try EnrolmentPlan(arguments, isNewVault: false)
        let keyStores = try KeyStores(arguments: arguments, console: console)
        let exclusions = try await exclusions(keyStores)
        let provider = try await keyStores.choose()
        let credentials = CredentialSource(arguments: arguments, console: console)
        let vault = try await console.retrying(.credentialRefused, if: !credentials.isNamed) { _ in
            try await credentials.use(account: plan.account, purpose: "add this device to the vault") { credential in
                func enrol() async throws -> Vault {
                    try await Vault.enrol(
                        relay: plan.relay, account: plan.account, credential: credential, directory: plan.home,
                        keyProvider: provider, deviceName: plan.deviceName, expecting: arguments[Options.expect],
                        connection: plan.connection, isReadOnly: arguments.has(Options.readOnly),
                        mirroredTo: plan.folder)
                }
                guard arguments.has(Options.replaceState) else { return try await enrol() }
                return try await StateReplacement(keyStores: keyStores, console: console).settingAside(during: enrol)
            }
        }
        let firstSync = FirstSync(
            plan: plan, keyStores: keyStores, console: console, allowsUnignored: arguments.has(Options.allowUnignored),
            exclusions: exclusions)
        try await firstSync.run(vault, fields: [])
    }

    /// Those of the state that is replaced, and then those that were given.
    private func exclusions(_ keyStores: KeyStores) async throws -> Exclusions {
        let patterns = try ExclusionCommands.patterns(given.lists[Options.exclude.name] ?? [])
        guard given.has(Options.replaceState) else { return try Exclusions().excluding(patterns) }
        return try await StateReplacement(keyStores: keyStores, console: console).exclusionsToKeep().excluding(patterns)
    }

    /// Fills in the options that were left out, from the state that is replaced and from the user.
    private func completedArguments() async throws -> Arguments {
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
        return try EnrolmentQuestions.completing(arguments, isNewVault: false, past: past, console: console)
    }
}
