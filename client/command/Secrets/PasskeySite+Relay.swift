import FoundationEssentials
import NotewrapBrowser
import NotewrapCommandLine
import NotewrapKeys
import NotewrapSupport

extension PasskeySite {
    /// The relay is not trusted, so it must not be able to serve a page that asks for the passkey.
    func requireApart(fromRelay relay: String) throws {
        guard let host = URL(string: relay)?.host, host != "localhost", covers(host: host) else { return }
        throw UsageError(
            "The relay at \(host.printable) could ask for a passkey of \(relyingPartyID), and open the vault with it. "
                + "Give the web client a name of its own, such as notes.example.org beside relay.example.org.")
    }
}
