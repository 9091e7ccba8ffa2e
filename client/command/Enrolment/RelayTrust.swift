import Notewrap
import NotewrapCommandLine
import NotewrapProtocol

/// Settles which key a relay must show, before any login: the one that this device knew, or one that the user accepts.
struct RelayTrust {
    /// What the state that `join --replace-state` replaces knew.
    enum Past {
        case nothing
        /// It does not open, so it may have seen an authority vouch for any relay.
        case unreadable
        case relay(Addressee)
    }

    let past: Past
    let console: Console

    /// The arguments, with `--relay-key` if the relay at this address is to be pinned.
    func settling(_ address: String, in given: Arguments) throws -> Arguments {
        let relay: Addressee = Addressee(url: address, pin: nil)
        guard relay.isHTTPS, !given.has(Options.relayKey), !given.has(Options.caFile) else { return given }
        var arguments: Arguments = given
        switch past {
        case .unreadable: break
        case .relay(let known) where known.isHTTPS && known.host == relay.host:
            if let pin = known.pin { arguments.set(Options.relayKey, pin.description) }
        case .relay, .nothing:
            guard let terminal = Terminal(),
                let key = try RelayKey.unknown(at: address, connection: ConnectionOptions(given))
            else { break }
            try ask(about: key, at: address, on: terminal)
            arguments.set(Options.relayKey, key.description)
        }
        return arguments
    }

    private func ask(about key: RelayKey, at address: String, on terminal: Terminal) throws {
        console.tell("No authority vouches for the relay at \(address). Its key has the fingerprint\n  \(key)")
        console.tell(
            "Compare that with your recovery sheet, with 'notewrap status' on another device, or with its operator's\n"
                + "'notewrap-relay tls fingerprint'. An impostor could guess at your password offline."
        )
        let isTrusted: Bool = try terminal.ask("Trust this key? (yes, no, or paste the fingerprint): ") { answer in
            if let choice = ["yes": true, "no": false, "n": false][answer.lowercased()] { return choice }
            guard let expected = try? RelayKey(answer) else {
                throw UsageError("Type yes or no in full, or paste all of the fingerprint.")
            }
            if expected != key { console.tell("That is another key, so this is not that relay.") }
            return expected == key
        }
        guard isTrusted else {
            throw Failure(code: "cancelled", status: 1, message: "The relay was not trusted, and no login was sent.")
        }
    }
}
