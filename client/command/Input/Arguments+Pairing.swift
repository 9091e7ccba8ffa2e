import Notewrap
import NotewrapCommandLine
import NotewrapSupport

extension Arguments {
    /// No command takes it. It carries a link from the prompt or the file that gave it.
    private static let pairing: Option = Option("pairing-link", "LINK", summary: "")

    /// Set by `following(_:)`.
    var pairingLink: PairingLink? { self[Self.pairing].flatMap { try? PairingLink(link: $0) } }

    /// With the options that a pairing link stands for, once its relay has answered. `--relay` may give another address.
    func following(_ link: PairingLink) throws -> Arguments {
        let credentials: [Option] = [
            Options.passwordFile, Options.recoveryCodeFile, Options.passkey, Options.browserPasskey,
            Options.passkeySite,
        ]
        if let option = (credentials + [Options.readOnly, Options.expect]).first(where: has) {
            throw UsageError("With a pairing link the other device does that part, so leave \(option.spelling) out.")
        }
        guard self[Options.account]?.lowercased() ?? link.account == link.account else {
            throw UsageError("The link is for the account \(link.account), so leave --account out.")
        }
        var arguments: Arguments = self
        let address: String = self[Options.relay] ?? link.relay.absoluteString
        let connection: ConnectionOptions = try link.connection(ConnectionOptions(self))
        do {
            try connection.requireRelay(at: address)
        } catch let error as VaultError where error.code == .relayUnreachable {
            var failure: Failure = Failure(error)
            failure.message += " If this device knows the relay by another address: join --link-file FILE --relay URL"
            failure.advice = Failure.advice(for: error.cause)
            throw failure
        }
        arguments.set(Options.relay, address)
        arguments.set(Options.account, link.account)
        arguments.set(Self.pairing, link.text)
        if let key = link.relayKey { arguments.set(Options.relayKey, key.description) }
        return arguments
    }
}
