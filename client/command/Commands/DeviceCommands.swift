import FoundationEssentials
import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapSupport
import NotewrapSystem

/// `device list`, `device rename`, `device revoke` and `key rotate`: who can read new edits.
struct DeviceCommands: Sendable {
    let arguments: Arguments
    let console: Console
    let opener: VaultOpener
    let credentials: CredentialSource

    func list() async throws {
        let vault = try await opener.openConnected()
        if !console.wantsJSON, File.standardOutput.isTerminal { console.tell("As of this device's last sync:") }
        let devices = try await vault.devices()
        let current = try await vault.deviceID
        try console.result(
            .array(
                devices.map {
                    JSON(
                        JSON($0).fields ?? [],
                        [
                            "current": .bool($0.id == current), "left": .bool($0.hasLeft),
                            "readOnly": .bool($0.isReadOnly),
                        ])
                }),
            Console.table(
                [["ID", "ADDED", "ADDED BY", "STATUS", "NAME"]]
                    + devices.map {
                        [
                            $0.id, $0.added.localDay, $0.addedBy, Self.status(of: $0, current: current),
                            $0.label.printable,
                        ]
                    }))
    }

    /// It has a column before the name, where a device cannot imitate it.
    private static func status(of device: MemberInfo, current: String?) -> String {
        var facts: [String] = []
        if device.id == current { facts.append("this device") }
        if device.hasLeft { facts.append("logged out") }
        if device.isReadOnly { facts.append("read-only") }
        return facts.isEmpty ? "-" : facts.joined(separator: ", ")
    }

    /// A name may lead to another device than the user has in mind.
    private func announce(_ device: MemberInfo, to verb: String) {
        console.tell("The device to \(verb):\n  Name: \(device.label.printable)\n  ID:   \(device.id)")
    }

    func rename() async throws {
        guard let name = String(validating: arguments.operands[1], as: UTF8.self) else {
            throw UsageError("A device's name must be UTF-8.")
        }
        let vault = try await opener.openConnected()
        let old = try await vault.findDevice(arguments.operands[0].text)
        announce(old, to: "rename")
        let renamed = try await credentials.use(for: vault, purpose: "rename a device") { credential in
            try await vault.renameDevice(id: old.id, to: name, using: credential)
        }
        try console.result(JSON(renamed), ["The \(old.title) is now called '\(renamed.label.printable)'."])
    }

    func revoke() async throws {
        let vault = try await opener.openConnected()
        let device = try await vault.findDevice(arguments.operands[0].text)
        announce(device, to: "revoke")
        let id = device.id
        try await credentials.use(for: vault, purpose: "revoke a device") { credential in
            try await vault.revokeDevice(id: id, using: credential)
        }
        // The revocation stands whatever happens now.
        var listed: [HistoryEntry]?
        do {
            let pulled = await Task { try await MirroredHistory(vault).fetchChanges() }.result
            listed = Array(try await vault.history(deviceID: id).prefix(10))
            try pulled.get()
        } catch {
            console.warn("Its latest changes may be missing below: \(Failure(error).message)")
        }
        let latest = listed ?? []
        let firstUpload: Int? = try? await vault.history().last?.revision
        let advice: [String]? = latest.last.map { oldest in
            let whole: String =
                "To undo all of them, and everyone's later changes and new notes too: notewrap restore --all --revision \(oldest.revision - 1)"
            // Before the first upload there were no notes to go back to.
            return [
                "If you made those changes yourself, there is nothing more to do.",
                "To undo one note's change: notewrap restore PATH --revision R, with R the revision before it",
            ] + (oldest.revision == firstUpload ? [] : [whole])
        }
        try console.result(
            ["id": .string(id), "latestChanges": listed == nil ? .null : .array(latest.map(JSON.init))],
            [
                "Revoked the \(device.title), and changed the key.",
                "It keeps the notes that it had, and can read no later edit.",
            ]
                + (advice.map { ["Its latest changes:"] + latest.lines.map { "  " + $0 } + $0 } ?? [
                    listed == nil
                        ? "To see its changes: notewrap history --device \(id.printable)" : "It had changed no note."
                ]))
    }

    func rotateKey() async throws {
        let vault = try await opener.openConnected()
        try await credentials.use(for: vault, purpose: "change the vault's key") { credential in
            try await vault.rotateContentKey(using: credential)
        }
        let epoch = try await vault.status().epoch
        try console.result(
            ["epoch": .number(epoch)],
            ["The key is changed (epoch \(epoch)). Every credential and device goes on working."])
    }
}
