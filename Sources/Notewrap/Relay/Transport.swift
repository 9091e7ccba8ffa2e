import NotewrapProtocol
import NotewrapSupport

extension RelayAddress {
    package init(url text: String, allowsHTTP: Bool = false, extraAuthorities: Bytes = [], pin: KeyPin? = nil) throws {
        var url = Substring(text)
        while url.hasSuffix("/") { url.removeLast() }
        self.init(unchecked: String(url), allowsHTTP: allowsHTTP, extraAuthorities: extraAuthorities, pin: pin)
        _ = try permittedHost()
    }

    /// Throws unless the address may be used. A stored one is checked too, before its first connection.
    func permittedHost() throws -> RelayHost {
        guard url.hasPrefix("https://") || url.hasPrefix("http://"), url.utf8.count <= Limits.url,
            url.utf8.allSatisfy({ (0x21...0x7e).contains($0) && !"@?#\\".utf8.contains($0) }),
            let host = try RelayHost(url: url)
        else {
            throw VaultError(
                .invalidInput, "A relay's address looks like https://relay.example.org, with no user name or query.")
        }
        guard url.hasPrefix("https://") || pin == nil else {
            throw VaultError(
                .invalidInput, "A relay with a key to pin speaks TLS, so its address starts with https://.")
        }
        guard url.hasPrefix("https://") || host.isLoopback || allowsHTTP else {
            throw VaultError(
                .insecureRelay,
                "\(url) is plain HTTP, so the network would see the login and could guess at the password offline. "
                    + "Use https://.")
        }
        return host
    }
}

/// A request, and what to do with its answer.
package struct Call {
    package var route: Route
    package var token: Bytes
    package var body: RequestBody
    /// How long the relay may stay silent on purpose.
    package var waitSeconds: Int
    /// Gets the relay's message, or its refusal.
    package var completion: (Result<Bytes, Refusal>) throws -> Void

    package init(
        route: Route, token: Bytes, body: RequestBody, waitSeconds: Int = 0,
        completion: @escaping (Result<Bytes, Refusal>) throws -> Void
    ) {
        (self.route, self.token, self.body) = (route, token, body)
        (self.waitSeconds, self.completion) = (waitSeconds, completion)
    }
}

package protocol Transport: AnyObject {
    /// Sends calls, several at a time, until `next` has none and all are answered. `next` is asked again after each
    /// answer. Everything runs on the calling thread.
    ///
    /// - Throws: `VaultError` with `relayUnreachable` if there is no answer from a relay.
    func perform(cancellation: Cancellation, next: () throws -> Call?) throws
    /// How full the account is, if an answer has said so since the last call.
    func takeUsage() -> Usage?
}

extension Transport {
    package func takeUsage() -> Usage? { nil }
}

/// The way to relays. A simulation has its own.
package struct Network: Sendable {
    /// A new one each time, so that no two vaults share what they send to proxies.
    package static var system: Network {
        let proxies = ProxyAuthorizations()
        return Network(proxies: proxies) { CurlTransport(address: $0, proxies: proxies) }
    }

    let proxies: ProxyAuthorizations
    package let connect: @Sendable (RelayAddress) throws -> any Transport

    package init(connect: @escaping @Sendable (RelayAddress) throws -> any Transport) {
        self.init(proxies: ProxyAuthorizations(), connect: connect)
    }

    private init(proxies: ProxyAuthorizations, connect: @escaping @Sendable (RelayAddress) throws -> any Transport) {
        self.proxies = proxies
        self.connect = connect
    }
}
