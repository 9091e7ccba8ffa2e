import FoundationEssentials
import NotewrapKeyStore
import NotewrapProtocol

/// Adding a device that never sees a credential.
extension Vault {
    /// Makes a pairing link, waits up to ten minutes for a device to answer it, and enrols that device if the user agrees.
    ///
    /// Cancel the task to withdraw the link. A device has one link at a time: a new one ends the one before. Notes can be
    /// read, written and synced meanwhile.
    ///
    /// - Parameters:
    ///   - readOnly: The new device gets every change, and the relay and the other devices take none from it.
    ///   - relay: The address for the link, if the new device knows the relay by another than this one does.
    ///   - credential: It is checked before there is a link.
    ///   - show: Puts the link before the user, and returns.
    ///   - confirm: Asks whether the new device shows the same ``PairingRequest/code``.
    /// - Returns: The new member, or nil if `confirm` said no.
    /// - Throws: ``VaultError/Code/pairingFailed`` if the link ran out, two devices answered it, or the answer was false.
    @discardableResult
    public func addDevice(
        readOnly: Bool = false, relay: URL? = nil, using credential: Credential,
        show: @Sendable (PairingOffer) async throws -> Void, confirm: @Sendable (PairingRequest) async throws -> Bool
    ) async throws -> MemberInfo? {
        try await members.currentRoster().requireRoom()
        let signer: MemberKeys = try await members.signer(credential)
        let host: PairingHost = try await PairingHost(vault: self, signer: signer, isReadOnly: readOnly, address: relay)
        return try await host.run(show: show, confirm: confirm)
    }

    /// Adds this device to a vault by a pairing link, and downloads its notes. It waits for the other device's consent.
    ///
    /// If it is not added, nothing is left behind. If only the download fails, the device has joined: open the
    /// directory, and sync.
    ///
    /// - Parameters:
    ///   - relay: The relay's address, if this device knows it by another than the link's.
    ///   - keyProvider: Its namespace becomes the vault's own: a logout erases it, and a rotation removes keys.
    ///   - connection: The link's key is pinned, if it has one.
    ///   - progress: Becomes the vault's ``progressHandler``.
    ///   - waiting: Gets this device's request, on any thread. Show its code, for the user to compare on the other device.
    /// - Throws: ``VaultError/Code/pairingFailed`` if the link is used or has run out, if two devices answered it, or if
    ///   the other device refused.
    public static func join(
        link: PairingLink, relay: URL? = nil, directory: URL, keyProvider: any StorageKeyProvider,
        deviceName: String? = nil, connection: ConnectionOptions = ConnectionOptions(),
        progress: (@Sendable (SyncProgress) -> Void)? = nil, waiting: @escaping @Sendable (PairingRequest) -> Void
    ) async throws -> Vault {
        let vault: Vault = try await enrol(
            link: link, relay: relay ?? link.relay, directory: directory, keyProvider: keyProvider,
            deviceName: deviceName, connection: connection, folder: nil, waiting: waiting)
        vault.progressHandler = progress
        try await vault.sync()
        return vault
    }

    /// `join` without the download. The key store is set up first, so that its failure leaves no member behind.
    ///
    /// - Parameter folder: The absolute path of a folder that the caller attaches next.
    package static func enrol(
        link: PairingLink, relay: URL, directory: URL, keyProvider: any StorageKeyProvider, deviceName: String?,
        connection: ConnectionOptions, folder: String?, waiting: @escaping @Sendable (PairingRequest) -> Void
    ) async throws -> Vault {
        try await explained {
            let (client, name) = try prepare(relay, link.account, directory, deviceName, link.connection(connection))
            // A wrong address is reported at once. Later on, an outage is waited out.
            _ = try await Worker().run { try client.cancelled(by: $0).challenge() }
            return try await NewState.establish(in: directory, for: folder, keyProvider, client, name) {
                try $0.join(by: link.value, waiting: waiting)
            }
        }
    }
}
