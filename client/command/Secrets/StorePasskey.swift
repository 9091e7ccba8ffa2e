import Notewrap
import NotewrapCommandLine
import NotewrapKeys

/// The security key of a `passkey` store. With no terminal it is used only if an option names it, so that a script
/// never waits for a touch that nobody will give.
struct StorePasskey: PasskeyAuthenticator {
    let arguments: Arguments
    let console: Console

    func capability(for profile: PasskeyProfile) async -> PasskeyCapability { .unknown }

    func create(_ request: PasskeyCreationRequest) async throws -> PasskeyEvaluation {
        console.tell("Making a passkey for this device's key store.")
        return try await authenticator().create(request)
    }

    func evaluate(_ request: PasskeyEvaluationRequest) async throws -> [PasskeyEvaluation] {
        guard Terminal() != nil || [Options.passkeyDevice, Options.pinFile].contains(where: arguments.has)
        else {
            throw VaultError(
                .keyUnavailable,
                "The key store is locked. Give --passkey-device PATH and --pin-file FILE, or first run: notewrap unlock"
            )
        }
        return try await authenticator().evaluate(request)
    }

    private func authenticator() throws -> any PasskeyAuthenticator {
        try Authenticators(arguments: arguments, console: console).securityKeyAuthenticator(
            device: Options.passkeyDevice, pin: Options.pinFile)
    }
}
