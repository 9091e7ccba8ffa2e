import FoundationEssentials
import Glibc
import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapKeys
import NotewrapProtocol
import NotewrapSupport
import NotewrapSystem

extension Session {
    private struct Enrolment {
        let home: URL
        let relay: URL
        let account: String
        let folder: URL?
        let connection: ConnectionOptions

        var folderPath: String? { folder.map { resolvedPath($0.path) } }
    }

    func create() async throws {
        try requireVacantHome()
        try await askingForOptions(isNewVault: true).createVault()
    }

    func join() async throws {
        try requireVacantHome()
        try await keepingFormerFolder().askingForOptions(isNewVault: false).joinVault()
    }

    /// With `--replace-state`, the old state's folder may have edits that were never sent.
    private func keepingFormerFolder() async -> Session {
        guard arguments.has(Options.replaceState), !arguments.has(Options.folder) else { return self }
        guard let folder = try? await formerFolder() else {
            console.warn(
                "If this device had a folder, name that one, or the edits in it stay unsent: notewrap folder set DIR")
            return self
        }
        console.tell("Keeping the folder \(folder.printable).")
        var extended = arguments
        extended.values[Options.folder.name] = Bytes(folder.utf8)
        return Session(arguments: extended, console: console)
    }

    /// Asks for no passphrase, which may be just what was lost.
    private func formerFolder() async throws -> String? {
        let stores = try keyStores
        let provider = try await Vault.keyProvider(of: stores.home) { try stores.provider(named: $0, namespace: $1) }
        guard (provider as? any LockableKeyProvider)?.isUnlocked != false,
            let folder = try await Vault.open(directory: stores.home, keyProvider: provider).folder
        else { return nil }
        return Vault.isMarked(folder) ? folder.path : nil
    }

    private func createVault() async throws {
        let plan = try enrolment(isNewVault: true)
        let provider = try await KeyStores(session: self, home: plan.home).choose()
        let credential = try credential(account: plan.account, purpose: "create a vault", isNew: true)
        var invite = arguments[Options.invite]
        // Another try would make another passkey.
        let (vault, code) = try await retrying(.inviteRequired, if: credential.kind == .password) { terminal in
            invite = try terminal?.ask("Invite: ") { $0 } ?? invite
            return try await Vault.create(
                relay: plan.relay, account: plan.account, credential: credential, invite: invite, directory: plan.home,
                keyProvider: provider, deviceName: arguments[Options.deviceName], connection: plan.connection,
                folder: plan.folderPath, tracksCode: true)
        }

        let relay = plan.relay.absoluteString
        let handover = CodeHandover(code: code, vault: vault, console: console)
        guard console.wantsJSON else {
            // Shown before anything else can fail.
            await handover.show(Self.recoverySheet(code, relay: relay, account: plan.account) + [""])
            return try await firstSync(vault, plan, fields: []) { confirmSaved(code) }
        }
        let fields: JSON = [
            "recoveryCode": .string(code.text), "relay": .string(relay), "account": .string(plan.account),
        ]
        try await handover.showInJSON { try await firstSync(vault, plan, fields: fields.fields ?? []) }
    }

    private func joinVault() async throws {
        let plan = try enrolment(isNewVault: false)
        let provider = try await KeyStores(session: self, home: plan.home).choose()
        let vault = try await retrying(.credentialRefused, if: !namesCredential) { _ in
            try await withCredential(account: plan.account, purpose: "add this device to the vault") { credential in
                try await settingAsideState(at: plan.home) {
                    try await Vault.enrol(
                        relay: plan.relay, account: plan.account, credential: credential, directory: plan.home,
                        keyProvider: provider, deviceName: arguments[Options.deviceName],
                        expecting: arguments[Options.expect], connection: plan.connection, mirroredTo: plan.folder)
                }
            }
        }
        try await firstSync(vault, plan, fields: [])
    }

    /// On a terminal, tries up to three times, so that one slip does not cost all the other answers.
    ///
    /// - Parameter body: Gets the terminal from the second try on.
    private func retrying<Value>(
        _ code: VaultError.Code, if isAllowed: Bool, _ body: (Terminal?) async throws -> Value
    ) async throws -> Value {
        var terminal: Terminal?
        for _ in 0..<2 where isAllowed {
            do {
                return try await body(terminal)
            } catch  where Failure(error).code == code.rawValue {
                terminal = Terminal()
                guard terminal != nil else { throw error }
                console.tell(Failure(error).message)
            }
        }
        return try await body(terminal)
    }

    static func recoverySheet(_ code: RecoveryCode, relay: String, account: String) -> [String] {
        [
            "Recovery code: \(code.text)", "Relay:         \(relay)", "Account:       \(account)", "",
            "Write these down, and keep them away from this computer. They bring back every",
            "note if all else is lost, for anyone who has them. The code is not shown again.",
        ]
    }

    func connectionOptions() throws -> ConnectionOptions {
        var options = ConnectionOptions()
        options.allowsHTTP = arguments.has(Options.allowHTTP)
        if let name = arguments.values[Options.caFile.name] {
            let certificates = try input(name).readAll(limit: 1 << 20)
            guard certificates.text.firstRange(of: "-----BEGIN CERTIFICATE-----") != nil else {
                throw UsageError(
                    "\(name.printable) holds no PEM certificate. To convert a DER file: openssl x509 -inform der")
            }
            options.extraAuthorities = Data(certificates)
        }
        return options
    }

    func relayURL(_ text: String, _ connection: ConnectionOptions) throws -> URL {
        guard let url = URL(string: try Vault.relayAddress(text, connection: connection)) else {
            throw UsageError("'\(text.printable)' is not a URL.")
        }
        return url
    }

    func check(_ folder: URL, isNewVault: Bool) throws {
        _ = try Vault.checkFolder(folder, home: home.path)
        guard access(folder.path, W_OK) == 0 || errno == ENOENT else {
            throw UsageError("\(folder.path.printable) cannot be the folder: \(SystemError(errno, "").reason).")
        }
        if isNewVault { try Vault.requireUnclaimed(folder) }
    }

    private func requireVacantHome() throws {
        if !arguments.has(Options.replaceState) { try Vault.requireVacant(home) }
    }

    /// Checks all that can be checked before the user is asked for a secret.
    private func enrolment(isNewVault: Bool) throws -> Enrolment {
        let connection = try connectionOptions()
        let relay = try relayURL(arguments.required(Options.relay), connection)
        guard let account = AccountName(try arguments.required(Options.account)) else {
            throw UsageError(AccountName.rule + ".")
        }
        let folder = try arguments.values[Options.folder.name].map(directory)
        if let folder { try check(folder, isNewVault: isNewVault) }
        return Enrolment(home: try home, relay: relay, account: account.text, folder: folder, connection: connection)
    }

    /// - Parameter pause: Runs once the device is set up, so that a user who leaves then has only to sync.
    private func firstSync(_ vault: Vault, _ plan: Enrolment, fields: [JSON.Field], pause: () -> Void = {}) async throws
    {
        var remedy = plan.folder == nil ? "notewrap sync" : "notewrap folder set DIR, then notewrap sync"
        do {
            try keyStores.rememberOptions()
            if let folder = plan.folder { try await vault.attachFolder(folder) }
            remedy = "notewrap sync"
            pause()
            console.showProgress(of: vault)
            // A signal becomes an error, so that `--json` still prints the recovery code.
            let report = try await untilTerminated {
                try await vault.syncFolder(allowingUnignored: arguments.has(Options.allowUnignored))
            }
            await vault.prepareForExit()
            try show(report, fields: fields)
        } catch {
            var failure = Failure(error)
            if failure.fields.isEmpty { failure.fields = fields }
            failure.advice.append("This device is enrolled. To finish: \(remedy)")
            throw failure
        }
    }

    /// With `--replace-state`, moves the old directory aside, and back again if `body` fails.
    private func settingAsideState(at home: URL, _ body: () async throws -> Vault) async throws -> Vault {
        guard arguments.has(Options.replaceState), Vault.hasState(in: home) else {
            return try await body()
        }
        let aside = "\(home.path).old-\(SystemClock().now)"
        try systemCall("set \(home.path.printable) aside") { rename(home.path, aside) }
        var theirs: [String] = []
        do {
            // The state has only files. A directory among them is the user's, and may be the folder itself.
            let old = try Directory(path: aside)
            for name in try old.names() where try old.status(of: name).kind == .directory {
                _ = try Directory.create(path: home.path)
                try systemCall("keep \(name.printable) in its place") {
                    rename(aside + "/" + name.text, home.path + "/" + name.text)
                }
                theirs.append(name.text)
            }
            let vault = try await body()
            console.tell(
                "The old state is in \(aside.printable). Edits that were never sent, and are in no folder, are only there: "
                    + "give it as --home to get at them. Revoke the old device if it is still listed: notewrap device list"
            )
            return vault
        } catch {
            for name in theirs { rename(home.path + "/" + name, aside + "/" + name) }
            if rename(aside, home.path) != 0 { console.warn("The old state is in \(aside.printable).") }
            throw error
        }
    }
}
