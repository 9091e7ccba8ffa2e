import Notewrap
import NotewrapCommandLine
import NotewrapKeyStore
import NotewrapTPMPINStore
import Synchronization

/// Gets the PIN of a `tpm-pin` store, from a file or from the user.
struct TPMPINPrompt: Sendable {
    let secrets: SecretFiles
    let console: Console

    /// A new PIN is asked for once, although an `init` or `join` that is tried again makes its store again.
    func remembering() -> TPMPINKeyProvider.Prompt {
        let chosen: Mutex<String?> = Mutex(nil)
        return { request in
            switch request {
            case .existing(let triesLeft): return try await offload { try existingPIN(triesLeft: triesLeft) }
            case .new(let mustBeStrong):
                if let known = chosen.withLock({ $0 }) { return known }
                let given = try await offload { try newPIN(mustBeStrong: mustBeStrong) }
                console.warnOfStrayBlanks(inNew: given, calling: "PIN")
                chosen.withLock { $0 = given }
                return given
            }
        }
    }

    private func existingPIN(triesLeft: Int) throws -> String {
        if let given = try secrets.secret(in: KeyStores.tpmPINFile) { return given }
        guard let terminal = Terminal() else {
            throw VaultError(
                .keyUnavailable, "The key store is locked. Give --tpm-pin-file FILE, or first run: notewrap unlock")
        }
        return try terminal.askHidden(
            "PIN of this device's key store\(console.forVault) (\(counted(triesLeft, "try", plural: "tries")) left): ")
    }

    private func newPIN(mustBeStrong: Bool) throws -> String {
        if let given = try secrets.secret(in: KeyStores.newTPMPINFile) { return given }
        if let given = try secrets.secret(in: KeyStores.tpmPINFile) { return given }
        guard let terminal = Terminal() else {
            throw UsageError("The key store needs a PIN: give --tpm-pin-file FILE.")
        }
        console.tell(
            "This PIN is for this device's TPM alone, and is not the account's password. 'unlock' asks for it.")
        for _ in 0..<3 {
            let typed = try terminal.askHidden("New PIN for this device's key store: ")
            do {
                _ = try PIN(new: typed, mustBeStrong: mustBeStrong)
            } catch let error as KeyStoreError {
                console.tell(error.description)
                continue
            }
            if try terminal.askHidden("The same again: ") == typed { return typed }
            console.tell("The two differ.")
        }
        throw UsageError("No PIN was set.")
    }
}
