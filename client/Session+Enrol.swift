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
    }

    func create() async throws {
        let plan = try enrolment(isNewVault: true)
        let provider = try await KeyStores(session: self, home: plan.home).choose()
        let (vault, code) = try await Vault.create(
            relay: plan.relay, account: plan.account,
            credential: credential(account: plan.account, purpose: "create a vault", isNew: true),
            invite: arguments[Options.invite], directory: plan.home, keyProvider: provider,
            deviceName: arguments[Options.deviceName],
            connection: plan.connection)

        // Shown before anything else can fail.
        let relay = plan.relay.absoluteString
        let sheet = Self.recoverySheet(code, relay: relay, account: plan.account).joined(separator: "\n") + "\n"
        if !console.wantsJSON, (try? printLine(sheet)) == nil { console.tell(sheet) }
        let fields: JSON = [
            "recoveryCode": .string(code.text), "relay": .string(relay), "account": .string(plan.account),
        ]
        try await firstSync(vault, plan, fields: fields.fields ?? [])
    }

    func join() async throws {
        let plan = try enrolment(isNewVault: false)
        let provider = try await KeyStores(session: self, home: plan.home).choose()
        let vault = try await withCredential(account: plan.account, purpose: "add this device to the vault") {
            credential in
            try await settingAsideState(at: plan.home) {
                try await Vault.enrol(
                    relay: plan.relay, account: plan.account, credential: credential, directory: plan.home,
                    keyProvider: provider,
                    deviceName: arguments[Options.deviceName], expecting: arguments[Options.expect],
                    connection: plan.connection,
                    acceptVault: { if let folder = plan.folder { try Vault.requireFolder(folder, belongsTo: $0) } })
            }
        }
        try await firstSync(vault, plan, fields: [])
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
        guard let url = URL(string: try connection.address(text).url) else {
            throw UsageError("'\(text.printable)' is not a URL.")
        }
        return url
    }

    /// Checks all that can be checked before the user is asked for a secret.
    private func enrolment(isNewVault: Bool) throws -> Enrolment {
        func value(_ option: Option, asking question: String) throws -> String {
            try arguments[option] ?? Terminal()?.ask(question).filter { !$0.isWhitespace } ?? arguments.required(option)
        }
        let (home, connection) = (try home, try connectionOptions())
        if !arguments.has(Options.replaceState) { try Vault.requireVacant(home) }
        let relay = try relayURL(value(Options.relay, asking: "The relay's address: "), connection)
        guard let account = AccountName(try value(Options.account, asking: "Account name: ")) else {
            throw UsageError(AccountName.rule + ".")
        }
        let folder = try arguments.values[Options.folder.name].map(directory)
        if let folder {
            _ = try Vault.checkFolder(folder, home: home.path)
            if isNewVault { try Vault.requireFolder(folder, belongsTo: nil) }
        }
        return Enrolment(home: home, relay: relay, account: account.text, folder: folder, connection: connection)
    }

    private func firstSync(_ vault: Vault, _ plan: Enrolment, fields: [JSON.Field]) async throws {
        do {
            try keyStores.rememberOptions()
            if let folder = plan.folder { try await vault.attachFolder(folder) }
            try show(await vault.syncFolder(), fields: fields)
        } catch {
            var failure = Failure(error)
            if failure.fields.isEmpty { failure.fields = fields }
            failure.advice.append("This device is enrolled. To finish: notewrap sync")
            throw failure
        }
    }

    /// With `--replace-state`, moves the old directory aside, and back again if `body` fails.
    private func settingAsideState(at home: URL, _ body: () async throws -> Vault) async throws -> Vault {
        guard arguments.has(Options.replaceState), access(home.path + "/vault.db", F_OK) == 0 else {
            return try await body()
        }
        let aside = "\(home.path).old-\(SystemClock().now)"
        try systemCall("set \(home.path.printable) aside") { rename(home.path, aside) }
        do {
            let vault = try await body()
            console.tell(
                "The old state is in \(aside.printable). Revoke the old device, then delete it: notewrap device list")
            return vault
        } catch {
            if rename(aside, home.path) != 0 { console.warn("The old state is in \(aside.printable).") }
            throw error
        }
    }
}
