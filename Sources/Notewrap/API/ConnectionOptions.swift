import FoundationEssentials
import NotewrapSupport

/// How a device reaches a relay, beyond its address. It is remembered with the vault.
public struct ConnectionOptions: Sendable {
    /// Allows plain `http://` to a host other than this machine.
    public var allowsHTTP: Bool = false
    /// PEM certificates to trust beside the system's.
    public var extraAuthorities: Data = Data()

    /// HTTPS only, but for this machine, with the system's certificate authorities.
    public init() {}

    package func address(_ url: String) throws -> RelayAddress {
        try RelayAddress(url: url, allowsHTTP: allowsHTTP, extraAuthorities: Bytes(extraAuthorities))
    }
}
