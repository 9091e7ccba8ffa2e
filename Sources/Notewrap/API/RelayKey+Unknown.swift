import FoundationEssentials
import NotewrapProtocol

extension RelayKey {
    /// The key that the relay at this address shows, if it has signed its own certificate. Nil if `connection` trusts
    /// the relay as it is.
    ///
    /// Anyone on the network could have shown it. Have the user compare it with the operator's before you pin it, and
    /// never offer it for a relay that an authority has vouched for. Nothing of the user's is sent.
    public static func unknown(at relay: URL, connection: ConnectionOptions = ConnectionOptions()) async throws
        -> RelayKey?
    {
        try await Worker().run { try unknown(at: relay.absoluteString, connection: connection, cancellation: $0) }
    }

    /// It blocks the calling thread.
    package static func unknown(
        at url: String, connection: ConnectionOptions, cancellation: Cancellation = Cancellation()
    ) throws -> RelayKey? {
        do {
            try connection.requireRelay(at: url, cancellation: cancellation)
            return nil
        } catch let error as VaultError where error.cause == .untrustedCertificate {
            // An authority's certificate that has expired, say, is no reason to stop asking authorities.
            guard connection.extraAuthorities.isEmpty,
                let certificate = try ShownCertificate.fetch(from: connection.address(url)), certificate.isSelfSigned
            else { throw error }
            return RelayKey(pin: KeyPin(of: certificate))
        }
    }
}
