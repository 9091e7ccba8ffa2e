import Notewrap
import NotewrapCommandLine
import NotewrapKeyStore
import NotewrapKeys
import NotewrapPassphraseStore
import Synchronization

/// Gets the passphrase of a `passphrase` store, from a file or from the user.
struct PassphrasePrompt: Sendable {
    let secrets: SecretFiles
    let console: Console

    /// A new passphrase is asked for once, although an `init` or `join` that is tried again makes its store again.
    func remembering() -> PassphraseKeyProvider.Prompt {
        let chosen: Mutex<String?> = Mutex(nil)
        return { request in
            if request == .new, let known = chosen.withLock({ $0 }) { return known }
            let given = try await offload { try passphrase(request) }
            if request == .new {
                console.warnOfStrayBlanks(inNew: given, calling: "passphrase")
                chosen.withLock { $0 = given }
            }
            return given
        }
    }

    private func passphrase(_ request: PassphraseKeyProvider.Request) throws -> String {
        if request == .new, let given = try secrets.secret(in: KeyStores.newPassphraseFile) { return given }
        if let given = try secrets.secret(in: KeyStores.passphraseFile) { return given }
        guard let terminal = Terminal() else {
            if request == .new { throw UsageError("The key store needs a passphrase: give --passphrase-file FILE.") }
            throw VaultError(
                .keyUnavailable, "The key store is locked. Give --passphrase-file FILE, or first run: notewrap unlock")
        }
        guard request == .new else {
            return try terminal.askHidden("Passphrase of this device's key store\(console.forVault): ")
        }
        console.tell(
            "This passphrase is for this device alone, and is not the account's password. 'unlock' asks for it.")
        for _ in 0..<3 {
            let typed = try terminal.askHidden("New passphrase for this device's key store: ")
            if Password.problem(withNew: typed, account: "") != nil {
                console.tell("That is too weak. Choose four or more unrelated words.")
            } else if try terminal.askHidden("The same again: ") == typed {
                return typed
            } else {
                console.tell("The two differ.")
            }
        }
        throw UsageError("No passphrase was set.")
    }
}
