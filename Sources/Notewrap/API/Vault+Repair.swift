import FoundationEssentials
import NotewrapProtocol
import NotewrapSupport

extension Vault {
    /// Mends a relay that has lost the vault or forked, or moves the vault to another relay. Sync afterwards.
    ///
    /// - Parameters:
    ///   - relay: A new address, if the vault is moving.
    ///   - invite: Needed if the relay has no such account and sign-up is not open.
    ///   - credential: Needed only after a ``VaultError/Code/credentialRequired`` error.
    ///   - connection: Replaces the remembered options. That is how a relay's new key is accepted. If it has no key,
    ///     the pinned one stays, unless the address changes or ``ConnectionOptions/dropsRelayKey`` is set.
    @discardableResult
    public func repair(
        relay: URL? = nil, invite: String? = nil, credential: Credential? = nil, connection: ConnectionOptions? = nil
    ) async throws -> RepairOutcome {
        let invite = try Self.checked(invite: invite)
        try await requireConnected()
        var keys: MemberKeys?
        if let credential {
            let (account, keyring) = try await read { ($0.identity.account, $0.log.chain.keyring) }
            // It may be one that only the relay's side of a fork has enrolled, so no list narrows the passkeys down.
            keys = try await explained {
                try await credential.candidates(account: account, passwords: keyring.passwords, passkeys: []) {
                    keyring[$0.key] != nil
                }.first
            }
        }
        defer { directory.signalChange() }
        return try await online { [keys] jobs in
            let old = jobs.store.contact.address
            let url = relay?.absoluteString ?? old.url
            var options: ConnectionOptions? = connection
            if let connection, connection.relayKey == nil, !connection.dropsRelayKey,
                try old.addressee.isAt(RelayAddress(url: url, allowsHTTP: true).url)
            {
                options?.relayKey = old.pin.map(RelayKey.init(pin:))
            }
            let address =
                try options?.address(url, on: jobs.link.network)
                ?? RelayAddress(
                    url: url, allowsHTTP: old.allowsHTTP, extraAuthorities: old.extraAuthorities,
                    pin: url.hasPrefix("https://") ? old.pin : nil)
            return try jobs.repair.run(relay: address, invite: invite, credential: keys)
        }
    }
}
