import FoundationEssentials
import NotewrapProtocol
import NotewrapSupport

/// What a recovery needs beside a credential. It holds no secret.
public struct RecoverySheet: Sendable {
    /// The relay's address.
    public let relay: String
    /// The account's name.
    public let account: String
    /// How a new device has to connect: the relay's pinned key, plain HTTP, or an authority of its own.
    public let connection: ConnectionOptions
    /// What could open the vault when the sheet was made.
    public let credentials: [MemberInfo]
    /// When that was.
    public let made: Date

    /// For previews and tests.
    public init(
        relay: String, account: String, connection: ConnectionOptions = ConnectionOptions(),
        credentials: [MemberInfo] = [],
        made: Date = Date()
    ) {
        self.relay = relay
        self.account = account
        self.connection = connection
        self.credentials = credentials
        self.made = made
    }

    /// A page to print, with the steps for the `notewrap` command and a space for the recovery code. It has no script,
    /// and loads nothing.
    public var html: String { RecoveryPage(sheet: self).html }
}

extension Vault {
    /// The facts for a recovery sheet, as of the last sync. It needs no network.
    ///
    /// - Throws: ``VaultError/Code/notConnected`` for a local vault.
    public func recoverySheet() async throws -> RecoverySheet {
        try await requireConnected()
        let status: VaultStatus = try await status()
        let address: RelayAddress = try await read { $0.contact.address }
        var connection: ConnectionOptions = ConnectionOptions()
        connection.relayKey = status.relayKey
        connection.allowsHTTP = address.allowsHTTP
        connection.extraAuthorities = Data(address.extraAuthorities)
        return RecoverySheet(
            relay: status.relay, account: status.account, connection: connection, credentials: try await credentials())
    }
}
