import FoundationEssentials
import Glibc
import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapKeys
import NotewrapSupport
import NotewrapSystem

extension Session {
    func listCredentials() async throws {
        let credentials = try await openVault().credentials()
        try console.result(
            .array(credentials.map(JSON.init)),
            Console.table(
                [["ID", "KIND", "ADDED", "ADDED BY", "LABEL"]]
                    + credentials.map {
                        [
                            $0.id, $0.kind.rawValue, String($0.added.timestamp.prefix(10)), $0.addedBy,
                            $0.label.printable,
                        ]
                    }))
    }

    func addCredential() async throws {
        let kind = arguments.operands[0].text
        guard ["passkey", "browser-passkey", "password", "recovery-code"].contains(kind) else {
            throw UsageError("A credential is a passkey, browser-passkey, password or recovery-code.")
        }
        let code = kind == "recovery-code" ? RecoveryCode() : nil
        let (vault, added, status) = try await authorised(to: "add a credential") { vault, credential, status in
            let new: Credential =
                switch kind {
                case "passkey": .passkey(try securityKey(device: Options.newPasskeyDevice, pin: Options.newPINFile))
                case "browser-passkey":
                    .passkey(browser(account: status.account, purpose: "open the vault on new devices"))
                default:
                    try code.map(Credential.recoveryCode)
                        ?? .password(
                            newPassword(from: Options.newPasswordFile, account: status.account),
                            algorithm: algorithm(Options.newKDF))
                }
            if let code { try await vault.markUnshown(code) }
            let added = try await vault.addCredential(new, label: arguments[Options.label], using: credential)
            return (vault, added, status)
        }
        let headline = "Added the \(added.title)."
        guard let code else { return try console.result(JSON(added), [headline]) }
        try await CodeHandover(code: code, vault: vault, console: console).show(
            JSON([JSON.Field("recoveryCode", .string(code.text))], JSON(added)),
            [headline, ""] + Self.recoverySheet(code, relay: status.relay, account: status.account))
    }

    func removeCredential() async throws {
        let id = arguments.operands[0].text
        let enrolled = try await authorised(to: "remove a credential") { vault, credential, _ in
            try await vault.removeCredential(id: id, using: credential)
        }
        try console.result(
            ["id": .string(id.lowercased()), "enrolled": .array(enrolled.map(JSON.init))],
            ["Removed the credential, and changed the key."]
                + (enrolled.isEmpty
                    ? []
                    : ["It had enrolled these, which stay. Remove any that you do not know:"]
                        + enrolled.map { "  " + $0.title }))
    }

    func testCredential() async throws {
        let member = try await authorised(to: "test that it opens the vault") { vault, credential, _ in
            try await vault.testCredential(credential)
        }
        try console.result(JSON(member), ["The \(member.title) opens the vault."])
    }

    func exportCredential() async throws {
        let record = Bytes(try await openVault().exportCredential(id: arguments.operands[0].text))
        try printLine(File.standardOutput.isTerminal ? record.printable : record.text)
    }

    func changePassword() async throws {
        let added = try await authorised(to: "change the password") { vault, credential, status in
            try await vault.changePassword(
                to: newPassword(from: Options.newPasswordFile, account: status.account),
                algorithm: algorithm(Options.newKDF),
                replacing: arguments[Options.replace], using: credential)
        }
        try console.result(JSON(added), ["The password is changed. Your other devices go on without asking for it."])
    }

    func listDevices() async throws {
        let vault = try await openVault()
        if !console.wantsJSON, File.standardOutput.isTerminal { console.tell("As of this device's last sync:") }
        let (devices, current) = (try await vault.devices(), try await vault.deviceID)
        try console.result(
            .array(
                devices.map {
                    JSON(JSON($0).fields ?? [], ["current": .bool($0.id == current), "left": .bool($0.hasLeft)])
                }),
            Console.table(
                [["ID", "ADDED", "ADDED BY", "NAME"]]
                    + devices.map {
                        [
                            $0.id, String($0.added.timestamp.prefix(10)), $0.addedBy,
                            $0.label.printable
                                + ($0.id == current ? " (this device)" : $0.hasLeft ? " (logged out)" : ""),
                        ]
                    }))
    }

    func revokeDevice() async throws {
        let id = arguments.operands[0].text.lowercased()
        let vault = try await authorised(to: "revoke a device") { vault, credential, _ in
            try await vault.revokeDevice(id: id, using: credential)
            return vault
        }
        // The revocation stands whatever happens now.
        var listed: [HistoryEntry]?
        do {
            let pulled = await Task { try await vault.fetchChanges() }.result
            listed = Array(try await vault.history(deviceID: id).prefix(10))
            try pulled.get()
        } catch {
            console.warn("Its latest changes may be missing below: \(Failure(error).message)")
        }
        let latest = listed ?? []
        let advice = latest.last.map {
            [
                "To undo one note's change: notewrap restore PATH --revision R, with R the revision before it",
                "To go back to before all of these, undoing everyone's later changes too: notewrap restore --all --revision \($0.revision - 1)",
            ]
        }
        try console.result(
            ["id": .string(id), "latestChanges": listed == nil ? .null : .array(latest.map(JSON.init))],
            ["Revoked the device, and changed the key. It keeps the notes that it had, and can read no later edit."]
                + (advice.map { ["Its latest changes:"] + Self.lines(of: latest).map { "  " + $0 } + $0 } ?? [
                    listed == nil
                        ? "To see its changes: notewrap history --device \(id.printable)" : "It had changed no note."
                ]))
    }

    func rotateKey() async throws {
        let epoch = try await authorised(to: "change the vault's key") { vault, credential, _ in
            try await vault.rotateContentKey(using: credential)
            return try await vault.status().epoch
        }
        try console.result(
            ["epoch": .number(epoch)],
            ["The key is changed (epoch \(epoch)). Every credential and device goes on working."])
    }

    func logOut() async throws {
        let (vault, force) = (try await openVault(), arguments.has(Options.force))
        // Edits in the folder are unsent changes too.
        if !force {
            let report = try await vault.refreshFolder()
            console.tell(report)
            guard !report.isFolderUnread else {
                throw VaultError(
                    .unsentChanges, "Not all of the folder could be read, so it may have edits that were never sent.")
            }
        }
        let folder = try await vault.folder
        let hasLeft: Bool
        let isRevoked = try await vault.status().isRevoked
        do {
            hasLeft = try await vault.logOutReleasingFolder(force: force)
        } catch let error as VaultError where error.code != .unsentChanges || isRevoked {
            var failure = Failure(error)
            if error.code == .unsentChanges { failure.advice = ["To keep them: notewrap backup FILE"] }
            if !force { failure.advice.append("To log out all the same: notewrap logout --force") }
            throw failure
        }
        try keyStores.forgetOptions()
        rmdir(try home.path)
        if !hasLeft {
            console.warn("The relay was not told. Revoke this device from another one: notewrap device revoke")
        }
        try console.result(
            ["relayNotified": .bool(hasLeft)],
            ["Logged out. This device's state and keys are deleted." + (folder == nil ? "" : " The folder is kept.")])
    }

    private func authorised<Value>(to purpose: String, _ body: (Vault, Credential, VaultStatus) async throws -> Value)
        async throws -> Value
    {
        let vault = try await openVault()
        let status = try await vault.status()
        return try await withCredential(account: status.account, purpose: purpose) { try await body(vault, $0, status) }
    }
}
