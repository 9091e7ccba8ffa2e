import FoundationEssentials
import NotewrapProtocol
import NotewrapSupport

/// How a device reaches a relay, beyond its address. All but the proxy's header is remembered with the vault.
public struct ConnectionOptions: Sendable {
    /// Allows plain `http://` to a host other than this machine.
    public var allowsHTTP: Bool = false
    /// PEM certificates to trust beside the system's.
    public var extraAuthorities: Data = Data()
    /// A header for a proxy in front of the relay. After opening a vault, give it again with
    /// ``Vault/setProxyAuthorization(_:)``.
    public var proxyAuthorization: ProxyAuthorization?

    /// HTTPS only, but for this machine, with the system's certificate authorities.
    public init() {}

    package func address(_ url: String) throws -> RelayAddress {
        try RelayAddress(url: url, allowsHTTP: allowsHTTP, extraAuthorities: Bytes(extraAuthorities))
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
}
