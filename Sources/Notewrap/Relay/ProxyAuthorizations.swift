import Synchronization

/// What a vault's connections send to proxies. Each header goes only to the address that it was given for, so that it
/// does not follow the vault to another relay.
final class ProxyAuthorizations: Sendable {
    private let byURL: Mutex<[String: ProxyAuthorization]> = Mutex([:])

    subscript(address: RelayAddress) -> ProxyAuthorization? { byURL.withLock { $0[address.url] } }

    func set(_ authorization: ProxyAuthorization?, for address: RelayAddress) {
        byURL.withLock { $0[address.url] = authorization }
    }
}
