import FoundationEssentials
import Notewrap
import NotewrapFolder
import NotewrapKeyStore
import NotewrapSupport

extension Session {
    func status() async throws {
        let vault = try await openVault()
        var (status, warnings) = try await vault.statusWithFolder()
        let (folder, provider) = (try await vault.folder?.path, vault.keyProvider)
        if status.isRevoked { warnings.append(VaultError.revoked.message) }
        if status.credentials == 1 {
            warnings.append(
                "Only one credential is left. Lose it, and no new device can join: notewrap credential add recovery-code"
            )
        }
        for device in try await vault.devices() where device.hasLeft {
            warnings.append("The \(device.title) has logged out. If it may have kept the key: notewrap key rotate")
        }
        if try await vault.hasUnfinishedKeyChange {
            warnings.append("A change of the storage key was interrupted. To finish it: notewrap key rotate-storage")
        }
        warnings.forEach(console.warn)
        try console.result(
            [
                "relay": .string(status.relay), "account": .string(status.account), "folder": JSON(folder),
                "fingerprint": .string(status.fingerprint), "revision": .number(status.revision),
                "epoch": .number(status.epoch),
                "notes": .number(status.notes), "pending": .number(status.pending),
                "conflicts": .number(status.conflicts),
                "credentials": .number(status.credentials), "revoked": .bool(status.isRevoked),
                "keyStore": .string(provider.name),
                "keyProtection": .string(provider.protection.rawValue), "lastSync": JSON(status.lastSync),
                "warnings": JSON(warnings),
            ],
            Console.table([
                ["Account", "\(status.account) at \(status.relay)"], ["Folder", folder?.printable ?? "none"],
                ["Notes", "\(status.notes)"],
                ["Unsent", status.pending == 0 ? "none" : "\(status.pending) (notewrap sync)"],
                ["Conflicts", status.conflicts == 0 ? "none" : "\(status.conflicts) (notewrap conflicts)"],
                ["Last sync", status.lastSync?.timestamp ?? "never"], ["Fingerprint", status.fingerprint],
                ["Key epoch", "\(status.epoch)"],
                ["Key store", provider.summary],
            ]))
    }
}

extension KeyProtection {
    var words: String {
        switch self {
        case .hardware: "protected by hardware"
        case .loginKeyring: "protected by the login keyring"
        case .userSecret: "protected by a secret that you present"
        case .none: "unprotected: whoever copies the state directory can read the notes"
        }
    }
}
