import FoundationEssentials
import Glibc
import Notewrap
import NotewrapProtocol
import NotewrapSupport
import NotewrapSystem

/// Setting a device up with its folder, and taking it down.
extension Vault {
    /// The address as a vault would keep it, if `connection` permits it.
    package static func relayAddress(_ text: String, connection: ConnectionOptions) throws -> String {
        try connection.address(text).url
    }

    /// Whether the directory has a database, be it ever so damaged.
    package static func hasState(in directory: URL) -> Bool { access(directory.path + "/vault.db", F_OK) == 0 }

    /// Whether some vault's marker is in the folder.
    package static func isMarked(_ folder: URL) -> Bool {
        access(folder.path + "/" + NotePath.markerName.text, F_OK) == 0
    }

    /// Refuses a folder that any vault has marked.
    package static func requireUnclaimed(_ folder: URL) throws { try requireFolder(folder, belongsTo: nil) }

    /// `join` without the download. It refuses another vault's folder before the device is added.
    ///
    /// - Parameter folder: The folder that the caller attaches next.
    package static func enrol(
        relay: URL, account: String, credential: Credential, directory: URL, keyProvider: any StorageKeyProvider,
        deviceName: String?, expecting: String?, connection: ConnectionOptions, isReadOnly: Bool,
        mirroredTo folder: URL?
    ) async throws -> Vault {
        try await enrol(
            relay: relay, account: account, credential: credential, directory: directory, keyProvider: keyProvider,
            deviceName: deviceName, expecting: expecting, connection: connection, isReadOnly: isReadOnly,
            folder: folder.map { resolvedPath($0.path) },
            acceptVault: { if let folder { try requireFolder(folder, belongsTo: $0) } })
    }

    /// The same by a pairing link. It refuses another vault's folder before it answers the link.
    package static func enrol(
        link: PairingLink, relay: URL, directory: URL, keyProvider: any StorageKeyProvider, deviceName: String?,
        connection: ConnectionOptions, mirroredTo folder: URL?, waiting: @escaping @Sendable (PairingRequest) -> Void
    ) async throws -> Vault {
        if let folder { try requireFolder(folder, belongsTo: link.vault) }
        return try await enrol(
            link: link, relay: relay, directory: directory, keyProvider: keyProvider, deviceName: deviceName,
            connection: connection, folder: folder.map { resolvedPath($0.path) }, waiting: waiting)
    }

    /// As ``logOut(force:)``, and then takes the vault's marker out of its folder.
    package func logOutReleasingFolder(force: Bool) async throws -> Bool {
        let folder = try await folder
        let ids = try await read { $0.log.vaultIDs }
        let hasLeft = try await logOut(force: force)
        FolderHint(stateDirectory: directory.path).remove()
        if let folder { Self.release(folder, from: ids) }
        return hasLeft
    }
}
