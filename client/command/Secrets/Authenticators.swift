import Notewrap
import NotewrapBrowser
import NotewrapCommandLine
import NotewrapKeys
import NotewrapSecurityKey

/// The two ways to a passkey: a security key, and the browser.
struct Authenticators: Sendable {
    let arguments: Arguments
    let console: Console
    var typedPIN: TypedPIN?

    /// The vaults that the key has passkeys for. A PIN that is typed for this serves the next ceremony too.
    func namesOnSecurityKey(site: PasskeySite?) async throws -> [PasskeyName] {
        let names = try await securityKey(device: Options.passkeyDevice, pin: Options.pinFile, site: site).vaultNames()
        typedPIN?.noteAccepted()
        return names
    }

    func securityKey(device: Option, pin option: Option, site: PasskeySite?) throws -> PasskeyManager {
        PasskeyManager(
            profile: site.map(PasskeyProfile.notewrap(at:)) ?? .notewrapSecurityKey, relyingPartyName: "Notewrap",
            authenticator: try securityKeyAuthenticator(device: device, pin: option), timeout: .seconds(120))
    }

    func securityKeyAuthenticator(device: Option, pin option: Option) throws -> SecurityKeyAuthenticator {
        let given = try SecretFiles(arguments: arguments).secret(in: option)
        return SecurityKeyAuthenticator(
            devicePath: arguments[device] ?? environmentValue("NOTEWRAP_PASSKEY_DEVICE"),
            pin: { triesLeft in
                if let given { return given }
                guard let terminal = Terminal() else {
                    throw UsageError("The security key wants its PIN: give \(option.spelling) FILE.")
                }
                let question = "PIN of the security key (\(counted(triesLeft, "try", plural: "tries")) left): "
                return try typedPIN?.take { try terminal.askHidden(question) } ?? terminal.askHidden(question)
            }, notice: { console.tell($0.description) })
    }

    func browser(account: String, purpose: String, site: PasskeySite?) -> PasskeyManager {
        PasskeyManager(
            profile: site.map(PasskeyProfile.notewrap(at:)) ?? .notewrapBrowser, relyingPartyName: "Notewrap",
            authenticator: browserAuthenticator(
                account: account, purpose: "Your passkey is needed to \(purpose).", site: site),
            timeout: .seconds(300))
    }

    private func browserAuthenticator(account: String, purpose: String, site: PasskeySite?) -> BrowserAuthenticator {
        let announce: @Sendable (String) -> Void = {
            console.tell("Continue in your browser: \($0)")
            console.tell("If no page opens, or the browser cannot read a file, paste that address into it.")
        }
        guard let site else { return BrowserAuthenticator(account: account, purpose: purpose, announce: announce) }
        return BrowserAuthenticator(
            site: site, account: account, purpose: purpose, announce: announce,
            showCode: { console.tell("It leads to \(site.relyingPartyID). Type this code there: \($0)") })
    }
}
