import FoundationEssentials
import NotewrapKeyStore
import NotewrapKeys
import NotewrapProtocol
import NotewrapSupport

/// A vault that starts with no relay, and connects to one later.
extension Vault {
    /// Creates a vault that is only on this device. It takes no credential and no network.
    ///
    /// Until it is connected, the calls that need a relay throw ``VaultError/Code/notConnected``, and a watch waits.
    /// Only the storage key opens it, so the notes are lost if that is.
    ///
    /// - Parameter keyProvider: Its namespace becomes the vault's own: a logout erases it, and a rotation removes keys.
    public static func createLocal(directory: URL, keyProvider: any StorageKeyProvider, deviceName: String? = nil)
        async throws -> Vault
    {
        try await explained {
            try requireVacant(directory)
            let name = try checked(deviceName: deviceName)
            return try await NewState.establish(in: directory, keyProvider) { records, locks, _ in
                let environment = Environment()
                let first = try DeviceState(local: name, random: environment.random)
                return Jobs(try Store(records: records, locks: locks, environment: environment, first: first))
            }
        }
    }

    /// Connects a local vault to a new account, which `credential` and a new recovery code can each open. The next
    /// sync uploads the notes, and a running watch starts one.
    ///
    /// Show the recovery code to the user: it cannot be had again. Reading and writing go on meanwhile. If this throws,
    /// the vault is still local: call it again with the same credential, even if the relay had made the account.
    public func createAccount(
        relay: URL, account: String, credential: Credential, invite: String? = nil,
        connection: ConnectionOptions = ConnectionOptions()
    ) async throws -> RecoveryCode {
        try await explained {
            let client = try client(of: relay, account, connection)
            try credential.checkStrength(account: client.account)
            return try await Connecting(vault: self, client: client)
                .createAccount(credential: credential, invite: Self.checked(invite: invite))
        }
    }

    /// Connects a local vault to an account that exists, and syncs. With a mirrored folder it only downloads, and the
    /// next `syncFolder()` does the rest.
    ///
    /// The notes here count as created on this device. One at a path that the account has too becomes the same note if
    /// it has the same bytes, is merged if the two share a template, and otherwise becomes a conflict copy.
    ///
    /// Reading and writing go on meanwhile. If this throws, no note is lost, and calling it again goes on from there.
    /// The vault is connected by then if only the sync failed.
    ///
    /// - Parameter expecting: Another device's ``VaultStatus/fingerprint``, which the relay's history must contain.
    @discardableResult
    public func joinAccount(
        relay: URL, account: String, credential: Credential, expecting: String? = nil,
        connection: ConnectionOptions = ConnectionOptions()
    ) async throws -> SyncReport {
        try await explained {
            let client = try client(of: relay, account, connection)
            let fingerprint = try expecting.map { try Fingerprint($0) }
            if try await !hasJoined(client, fingerprint) {
                try await Connecting(vault: self, client: client)
                    .joinAccount(credential: credential, expecting: expecting)
            }
            return try await online { jobs in
                // Only a folder's own sync knows what its ignore rules keep back.
                try jobs.reporter.reporting {
                    try jobs.store.attachment.path == nil ? jobs.sync.run() : jobs.pull.run()
                }
            }
        }
    }

    /// On this vault's own network, so that a proxy's header goes on being sent afterwards.
    private func client(of relay: URL, _ account: String, _ connection: ConnectionOptions) throws -> RelayClient {
        try RelayClient(
            address: connection.address(relay.absoluteString, on: engine.network),
            account: AccountName(checking: account), network: engine.network)
    }

    private func hasJoined(_ client: RelayClient, _ fingerprint: Fingerprint?) async throws -> Bool {
        try await read { store in
            try store.contact.address == client.address && store.identity.account == client.account
                && fingerprint.map(store.log.entries.contains) != false
        }
    }
}
