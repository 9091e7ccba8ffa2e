import FoundationEssentials
import Notewrap
import NotewrapSecurityKey

/// Enrols a passkey on a security key, with which `notewrap join --passkey` gets every note back.
struct RecoveryPasskey {
    let vault: Vault
    let window: Window

    func enrol() async throws {
        guard try await vault.status().isConnected else { return window.tell("Sign in before you add a passkey.") }
        let dialog = Dialog(
            "Add a Recovery Passkey", message: "A security key in a drawer can bring back all your notes.",
            button: "Add", over: window.object)
        let secret = dialog.addField(Credential.prompt, isSecret: true)
        let authenticator = SecurityKeyAuthenticator(
            // Without this variable, it looks for keys on USB.
            devicePath: ProcessInfo.processInfo.environment["NOTEWRAP_PASSKEY_DEVICE"],
            pin: { await askForPIN(triesLeft: $0, over: dialog) },
            notice: { notice in Task { @MainActor in dialog.show(status: notice.description) } })
        // The command finds only the passkeys of this profile.
        let manager = PasskeyManager(
            profile: .notewrapSecurityKey, relyingPartyName: "Quire", authenticator: authenticator,
            timeout: .seconds(120))
        let passkey = await dialog.run {
            try await vault.addCredential(.passkey(manager), label: "Security key", using: .typed(secret.text))
        }
        if passkey != nil { window.tell("The passkey is ready. To recover with it, run: notewrap join --passkey") }
    }

    private func askForPIN(triesLeft: Int, over parent: Dialog) async -> String? {
        let dialog = Dialog("Security Key", message: "Tries left: \(triesLeft)", button: "Unlock", over: parent.window)
        let pin = dialog.addField("PIN", isSecret: true)
        return await dialog.run { pin.text }
    }
}
