import NotewrapCrypto
import NotewrapProtocol
import Synchronization

/// The certificate with which the relay serves TLS at the moment.
package final class CurrentCertificate: Sendable {
    private let certificate: Mutex<Certificate>

    package init(_ first: Certificate) { certificate = Mutex(first) }

    package var value: Certificate { certificate.withLock { $0 } }

    package func replace(with renewed: Certificate) { certificate.withLock { $0 = renewed } }
}

extension Relay {
    /// Refuses what a device signed for another relay.
    ///
    /// It goes only by what any device that reaches this relay must have seen, and never by an address that an account
    /// used before. So a recovery works at whatever address leads here.
    func requireAddressedHere(_ text: String) throws {
        let addressee: Addressee = Addressee(text)
        let certificate: Certificate? = configuration.certificate?.value
        if let certificate, addressee.pin == KeyPin(of: certificate) { return }
        // Behind a proxy, devices see the proxy's certificate. They may have pinned that key, which is unknown here.
        let shown: Certificate? = configuration.isBehindProxy ? nil : certificate
        let advice: String = " If a proxy is in front of it, its operator must give it --trusted-proxies."
        guard shown == nil || addressee.pin == nil else {
            throw Refusal(.wrongURL, "The login was signed for a relay with another key." + advice)
        }
        if let url = configuration.publicURL {
            guard addressee.isAt(url) else { throw Refusal(.wrongURL, "This relay takes logins only at \(url).") }
        } else if let shown, !addressee.isHTTPS || addressee.host.map(shown.covers) != true {
            throw Refusal(
                .wrongURL, "The login was signed for an address that is not in this relay's certificate." + advice)
        }
    }
}
