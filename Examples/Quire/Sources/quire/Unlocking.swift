import FoundationEssentials
import Notewrap
import NotewrapAutomaticStore

/// Opens the notes at launch. The first launch makes a vault that is only on this device.
struct Unlocking {
    let window: Window

    /// Nil if it cannot be opened, and the user gives up.
    func vault(in directory: URL) async -> Vault? {
        do {
            return try await openOrCreate(directory)
        } catch {
            let dialog = Dialog("Cannot Open the Notes", message: "\(error)", button: "Try Again", over: window.object)
            return await dialog.run {} == nil ? nil : await vault(in: directory)
        }
    }

    private func openOrCreate(_ directory: URL) async throws -> Vault {
        let keys: AutomaticKeyProvider = .automatic(
            namespace: Quire.id, allowsUnlockDialog: true, passphrase: { await askForPassphrase(isNew: $0 == .new) })
        do {
            return try await Vault.open(directory: directory, keyProvider: keys)
        } catch let error as VaultError where error.code == .noVault {
            return try await Vault.createLocal(directory: directory, keyProvider: keys)
        }
    }

    /// Only a machine with neither a keyring nor a TPM needs this.
    private func askForPassphrase(isNew: Bool) async -> String? {
        let dialog = Dialog(
            isNew ? "Choose a Passphrase" : "Unlock", message: "A passphrase protects the notes on this device.",
            button: "Continue", over: window.object)
        let passphrase = dialog.addField("Passphrase", isSecret: true)
        let again = isNew ? dialog.addField("Once more", isSecret: true) : passphrase
        return await dialog.run {
            guard passphrase.text == again.text else { throw FormError("The two passphrases differ.") }
            return passphrase.text
        }
    }
}
