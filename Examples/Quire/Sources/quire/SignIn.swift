import CGTK
import FoundationEssentials
import Notewrap

/// Connects the notes on this device to an account. The watch that is running then starts to sync.
struct SignIn {
    let vault: Vault
    let window: Window

    func createAccount() async {
        let dialog = Dialog(
            "Create an Account", message: "Your notes are encrypted before they leave this device.", button: "Create",
            over: window.object)
        let relay = dialog.addField("Relay")
        let account = dialog.addField("Account")
        let invite = dialog.addField("Invite, if any")
        let password = dialog.addField("Password", isSecret: true)
        let again = dialog.addField("Once more", isSecret: true)
        let code = await dialog.run {
            guard password.text == again.text else { throw FormError("The two passwords differ.") }
            return try await vault.createAccount(
                relay: address(relay.text), account: account.text, credential: .password(password.text),
                invite: invite.text.isEmpty ? nil : invite.text)
        }
        if let code { await show(code) }
    }

    func joinAccount() async {
        let dialog = Dialog(
            "Join an Account", message: "The notes on this device are added to the account's.", button: "Join",
            over: window.object)
        let relay = dialog.addField("Relay")
        let account = dialog.addField("Account")
        let secret = dialog.addField(Credential.prompt, isSecret: true)
        await dialog.run {
            try await vault.joinAccount(
                relay: address(relay.text), account: account.text, credential: .typed(secret.text))
        }
    }

    private func show(_ code: RecoveryCode) async {
        let dialog = Dialog(
            "Your Recovery Code", message: "It opens your notes if you forget the password. It is shown only once.",
            button: "I Have Written It Down", canCancel: false, over: window.object)
        let label = Object(gtk_label_new(code.text))
        gtk_label_set_selectable(label.cast(), 1)
        gtk_widget_set_hexpand(label.cast(), 1)
        gtk_widget_add_css_class(label.cast(), "code")
        dialog.add(label)
        await dialog.run {}
    }

    private func address(_ text: String) throws -> URL {
        guard let url = URL(string: text) else { throw FormError("Give the relay's address, with its https://.") }
        return url
    }
}

extension Credential {
    static let prompt: String = "Password or recovery code"

    static func typed(_ text: String) -> Credential { (try? .recoveryCode(RecoveryCode(text))) ?? .password(text) }
}
