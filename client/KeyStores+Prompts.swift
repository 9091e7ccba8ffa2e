import Notewrap
import NotewrapCommandLine
import NotewrapKeyStore
import NotewrapKeys
import NotewrapPassphraseStore
import Synchronization

extension KeyStores {
    /// A new passphrase is asked for once, although an `init` or `join` that is tried again makes its store again.
    func passphrasePrompt() -> PassphraseKeyProvider.Prompt {
        let chosen: Mutex<String?> = Mutex(nil)
        return { request in
            if request == .new, let known = chosen.withLock({ $0 }) { return known }
            let given = try await offload { try passphrase(request) }
            if request == .new {
                session.warnOfStrayBlanks(inNew: given, calling: "passphrase")
                chosen.withLock { $0 = given }
            }
            return given
        }
    }

    private func passphrase(_ request: PassphraseKeyProvider.Request) throws -> String {
        if request == .new, let given = try session.secret(in: Self.newPassphraseFile) { return given }
        if let given = try session.secret(in: Self.passphraseFile) { return given }
        guard let terminal = Terminal() else {
            if request == .new { throw UsageError("The key store needs a passphrase: give --passphrase-file FILE.") }
            throw VaultError(
                .keyUnavailable, "The key store is locked. Give --passphrase-file FILE, or first run: notewrap unlock")
        }
        guard request == .new else { return try terminal.askHidden("Passphrase of this device's key store: ") }
        for _ in 0..<3 {
            let typed = try terminal.askHidden("New passphrase for this device's key store: ")
            if (try? Password(typed).checkStrength(account: "")) == nil {
                session.console.tell("That is too weak. Choose four or more unrelated words.")
            } else if try terminal.askHidden("The same again: ") == typed {
                return typed
            } else {
                session.console.tell("The two differ.")
            }
        }
        throw UsageError("No passphrase was set.")
    }
}

/// The security key of a `passkey` store. With no terminal it is used only if an option names it, so that a script
/// never waits for a touch that nobody will give.
struct StorePasskey: PasskeyAuthenticator {
    let session: Session

    func capability(for profile: PasskeyProfile) async -> PasskeyCapability { .unknown }

    func create(_ request: PasskeyCreationRequest) async throws -> PasskeyEvaluation {
        session.console.tell("Making a passkey for this device's key store.")
        return try await authenticator().create(request)
    }

    func evaluate(_ request: PasskeyEvaluationRequest) async throws -> [PasskeyEvaluation] {
        guard Terminal() != nil || [Options.passkeyDevice, Options.pinFile].contains(where: session.arguments.has)
        else {
            throw VaultError(
                .keyUnavailable,
                "The key store is locked. Give --passkey-device PATH and --pin-file FILE, or first run: notewrap unlock"
            )
        }
        return try await authenticator().evaluate(request)
    }

    private func authenticator() throws -> any PasskeyAuthenticator {
        try session.securityKeyAuthenticator(device: Options.passkeyDevice, pin: Options.pinFile)
    }
}
