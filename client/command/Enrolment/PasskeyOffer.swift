import Notewrap
import NotewrapCommandLine
import NotewrapKeys
import NotewrapSupport

/// Reads from a security key which vaults its passkeys are for, so that `join` can suggest the account and the relay.
struct PasskeyOffer {
    let credentials: CredentialSource
    let console: Console

    /// Nil if there is nothing to ask, or nothing to suggest.
    func choice() async throws -> PasskeyName? {
        let arguments: Arguments = credentials.arguments
        let knowsRelay: Bool = arguments.has(Options.relay) || arguments.has(Options.linkFile)
        guard credentials.wantsSecurityKey, !knowsRelay || !arguments.has(Options.account), let terminal = Terminal()
        else {
            return nil
        }
        let site: PasskeySite? = try credentials.site()
        let names: [PasskeyName] = try await credentials.authenticators.namesOnSecurityKey(site: site).filter {
            arguments[Options.account]?.lowercased() ?? $0.account == $0.account
        }
        guard names.count > 1 else {
            if let name = names.first { console.tell("This key has a passkey for \(name.text.printable).") }
            return names.first
        }
        console.tell("This key has passkeys for:")
        for (place, name) in names.enumerated() { console.tell("  \(place + 1). \(name.text.printable)") }
        return try terminal.ask("Which one? [1]: ") { answer in
            guard let number = answer.isEmpty ? 1 : Int(answer), (1...names.count).contains(number) else {
                throw UsageError("Answer with a number from 1 to \(names.count).")
            }
            return names[number - 1]
        }
    }
}
