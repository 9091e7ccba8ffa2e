import FoundationEssentials
import NotewrapProtocol
import NotewrapSupport

/// How a device reaches a relay, beyond its address. All but the proxy's header is remembered with the vault.
public struct ConnectionOptions: Sendable {
    /// Allows plain `http://` to a host other than this machine.
    public var allowsHTTP: Bool = false
    /// PEM certificates to trust beside the system's.
    public var extraAuthorities: Data = Data()
    /// The one key that the relay may show, in place of any authority's word. It comes from an ``Invitation``, from the
    /// relay's operator, or from ``RelayKey/unknown(at:connection:)`` once the user has accepted that.
    public var relayKey: RelayKey?
    /// Has `repair` give up the pinned key, for a relay that an authority vouches for now. Not remembered.
    public var dropsRelayKey: Bool = false
    /// A header for a proxy in front of the relay. After opening a vault, give it again with
    /// ``Vault/setProxyAuthorization(_:)``.
    public var proxyAuthorization: ProxyAuthorization?

    /// HTTPS only, but for this machine, with the system's certificate authorities.
    public init() {}

    package func address(_ url: String) throws -> RelayAddress {
        try RelayAddress(
            url: url, allowsHTTP: allowsHTTP, extraAuthorities: Bytes(extraAuthorities), pin: relayKey?.pin)
    }

    /// As `address`, and has `network` send the proxy's header there.
    func address(_ url: String, on network: Network) throws -> RelayAddress {
        let address = try address(url)
        if let proxyAuthorization { network.proxies.set(proxyAuthorization, for: address) }
        return address
    }

    /// A client on a network of its own, which a new vault takes over.
    package func client(at url: String, account: AccountName) throws -> RelayClient {
        let network = Network.system
        return try RelayClient(address: address(url, on: network), account: account, network: network)
    }

    /// Throws unless a relay answers at this address. It blocks the calling thread.
    package func requireRelay(at url: String, cancellation: Cancellation = Cancellation()) throws {
        // A relay gives any account a challenge.
        guard let anyone = AccountName("anyone") else { return }
        do {
            _ = try client(at: url, account: anyone).cancelled(by: cancellation).challenge()
        } catch {
            throw VaultError.explaining(error)
        }
    }
}
