import FoundationEssentials
import Notewrap
import NotewrapCommandLine
import NotewrapKeys
import NotewrapSupport
import NotewrapSystem

/// The `credential` commands, and `password change`.
struct CredentialCommands: Sendable {
    private enum Kind: String {
        case passkey, password
        case browserPasskey = "browser-passkey"
        case recoveryCode = "recovery-code"
    }

    let arguments: Arguments
    let console: Console
    let opener: VaultOpener
    let credentials: CredentialSource

    func list() async throws {
        let members = try await opener.openConnected().credentials()
        try console.result(
            .array(members.map(JSON.init)),
            Console.table(
                [["ID", "KIND", "ADDED", "ADDED BY", "LABEL"]]
                    + members.map {
                        [
                            $0.id, $0.kind.rawValue, $0.added.localDay, $0.addedBy,
                            $0.label.printable,
                        ]
                    }))
    }

    func add() async throws {
        guard let kind = Kind(rawValue: arguments.operands[0].text) else {
            throw UsageError("A credential is a passkey, browser-passkey, password or recovery-code.")
        }
        var credentials: CredentialSource = self.credentials
        credentials.enrolsPasskey = kind == .passkey || kind == .browserPasskey
        let site: PasskeySite? = try credentials.newSite()
        let vault = try await opener.openConnected()
        let status = try await vault.status()
        if credentials.enrolsPasskey { try site?.requireApart(fromRelay: status.relay) }
        let code = RecoveryCode()
        if kind == .recoveryCode { try await vault.markUnshown(code) }
        let added = try await credentials.use(for: vault, purpose: "add a credential") { credential in
            let new = try newCredential(kind, account: status.account, code: code, site: site)
            return try await vault.addCredential(new, label: arguments[Options.label], using: credential)
        }
        let headline = "Added the \(added.title)."
        if added.kind == .passkey {
            let advice = Keepsakes.forPasskey(
                relay: status.relay, key: status.relayKey, account: status.account,
                isInBrowser: kind == .browserPasskey, site: site, console: console
            )
            return try console.result(JSON(added), [headline, ""] + advice)
        }
        guard kind == .recoveryCode else { return try console.result(JSON(added), [headline]) }
        try await CodeHandover(code: code, vault: vault, console: console).show(
            JSON([JSON.Field("recoveryCode", .string(code.text))], JSON(added)),
            [headline, ""] + code.sheet(relay: status.relay, key: status.relayKey, account: status.account))
    }

    func remove() async throws {
        let vault = try await opener.openConnected()
        let id = try await vault.findCredential(arguments.operands[0].text).id
        let enrolled = try await credentials.use(for: vault, purpose: "remove a credential") { credential in
            try await vault.removeCredential(id: id, using: credential)
        }
        try console.result(
            ["id": .string(id), "enrolled": .array(enrolled.map(JSON.init))],
            ["Removed the credential, and changed the key."]
                + (enrolled.isEmpty
                    ? []
                    : ["It had enrolled these, which stay. Remove any that you do not know:"]
                        + enrolled.map { "  " + $0.title }))
    }

    func test() async throws {
        let vault = try await opener.openConnected()
        let member = try await credentials.use(for: vault, purpose: "test that it opens the vault") { credential in
            try await vault.testCredential(credential)
        }
        try console.result(JSON(member), ["The \(member.title) opens the vault."])
    }

    func export() async throws {
        let record = Bytes(try await opener.openConnected().exportCredential(id: arguments.operands[0].text))
        try printLine(File.standardOutput.isTerminal ? record.printable : record.text)
    }

    func changePassword() async throws {
        let vault = try await opener.openConnected()
        let account = try await vault.status().account
        let added = try await credentials.use(account: account, purpose: "change the password") { credential in
            try await vault.changePassword(
                to: credentials.newPassword(from: Options.newPasswordFile, account: account),
                algorithm: credentials.algorithm(Options.newKDF), replacing: arguments[Options.replace],
                using: credential)
        }
        try console.result(JSON(added), ["The password is changed. Your other devices go on without asking for it."])
    }

    private func newCredential(_ kind: Kind, account: String, code: RecoveryCode, site: PasskeySite?) throws
        -> Credential
    {
        switch kind {
        case .passkey:
            .passkey(
                try credentials.authenticators.securityKey(
                    device: Options.newPasskeyDevice, pin: Options.newPINFile, site: site))
        case .browserPasskey:
            .passkey(
                credentials.authenticators.browser(
                    account: account, purpose: "open the vault on new devices", site: site))
        case .password:
            .password(
                try credentials.newPassword(from: Options.newPasswordFile, account: account),
                algorithm: try credentials.algorithm(Options.newKDF))
        case .recoveryCode: .recoveryCode(code)
        }
    }
}
