import FoundationEssentials
import NotewrapCrypto
import NotewrapKeyStore
import NotewrapKeys
import NotewrapProtocol
import NotewrapSupport

extension Vault {
    /// Creates a vault that `credential` and a new recovery code can each open, with this as its first device.
    ///
    /// Show the recovery code to the user: it cannot be had again. If the relay refuses, nothing is left behind.
    ///
    /// - Parameter keyProvider: Its namespace becomes the vault's own: a logout erases it, and a rotation removes keys.
    public static func create(
        relay: URL, account: String, credential: Credential, invite: String? = nil, directory: URL,
        keyProvider: any StorageKeyProvider, deviceName: String? = nil,
        connection: ConnectionOptions = ConnectionOptions()
    ) async throws -> (vault: Vault, recoveryCode: RecoveryCode) {
        try await create(
            relay: relay, account: account, credential: credential, invite: invite, directory: directory,
            keyProvider: keyProvider, deviceName: deviceName, connection: connection, folder: nil)
    }

    /// - Parameter folder: The absolute path of a folder that the caller attaches next.
    /// - Parameter tracksCode: The code counts as unshown until the caller says otherwise, with ``markShown(_:)``.
    /// - Parameter tracksCredential: So does `credential`, which is a code that the caller has just made.
    package static func create(
        relay: URL, account: String, credential: Credential, invite: String?, directory: URL,
        keyProvider: any StorageKeyProvider, deviceName: String?, connection: ConnectionOptions, folder: String?,
        tracksCode: Bool = false, tracksCredential: Bool = false
    ) async throws -> (vault: Vault, recoveryCode: RecoveryCode) {
        try await explained {
            let (client, name) = try prepare(relay, account, directory, deviceName, connection)
            try credential.checkStrength(account: client.account)
            let invite = try checked(invite: invite)
            // Before a passkey is made for nothing.
            _ = try await Worker().run { try client.cancelled(by: $0).challenge() }

            let (code, passwords) = (RecoveryCode(), PasswordParameters(salt: SystemRandom().value()))
            let founder = try await credential.enrol(
                account: client.account, relay: client.address.url, passwords: passwords, passkeys: [])
            let spare = try await Credential.recoveryCode(code).enrol(
                account: client.account, passwords: passwords, passkeys: [])
            let notes = UnshownCodeNotes(directory: directory.path)
            let vault = try await NewState.establish(in: directory, for: folder, keyProvider, client, name) {
                enrolment in
                let signUp = {
                    try enrolment.create(
                        invite: invite,
                        passwords: passwords,
                        founder: (founder, tracksCredential ? "owner's code" : credential.kind.description),
                        others: [(spare, MemberKind.recoveryCode.description)])
                }
                guard tracksCode else { return try signUp() }
                let jobs = try notes.noting(spare.key, during: signUp)
                if tracksCredential { try jobs.store.unshownCodes.add(founder.key) }
                try jobs.store.unshownCodes.add(spare.key)
                return jobs
            }
            notes.removeAll()
            return (vault, code)
        }
    }

    /// Adds this device to a vault, and downloads its notes.
    ///
    /// If the relay refuses, nothing is left behind. If only the download fails, the device has joined: open the
    /// directory, and sync.
    ///
    /// - Parameter keyProvider: Its namespace becomes the vault's own: a logout erases it, and a rotation removes keys.
    /// - Parameter expecting: Another device's ``VaultStatus/fingerprint``, which the relay's history must contain.
    /// - Parameter progress: Becomes the vault's ``progressHandler``.
    public static func join(
        relay: URL, account: String, credential: Credential, directory: URL, keyProvider: any StorageKeyProvider,
        deviceName: String? = nil, expecting: String? = nil, connection: ConnectionOptions = ConnectionOptions(),
        progress: (@Sendable (SyncProgress) -> Void)? = nil
    ) async throws -> Vault {
        try await join(
            relay: relay, account: account, credential: credential, directory: directory, keyProvider: keyProvider,
            readOnly: false, deviceName: deviceName, expecting: expecting, connection: connection, progress: progress)
    }

    /// Like ``join(relay:account:credential:directory:keyProvider:deviceName:expecting:connection:progress:)``.
    ///
    /// - Parameter readOnly: The device gets every change, and the relay and the other devices take none from it. Its
    ///   writes throw ``VaultError/Code/readOnly``. That lasts until it joins again.
    public static func join(
        relay: URL, account: String, credential: Credential, directory: URL, keyProvider: any StorageKeyProvider,
        readOnly: Bool, deviceName: String? = nil, expecting: String? = nil,
        connection: ConnectionOptions = ConnectionOptions(), progress: (@Sendable (SyncProgress) -> Void)? = nil
    ) async throws -> Vault {
        let vault = try await enrol(
            relay: relay, account: account, credential: credential, directory: directory, keyProvider: keyProvider,
            deviceName: deviceName, expecting: expecting, connection: connection, isReadOnly: readOnly)
        vault.progressHandler = progress
        try await vault.sync()
        return vault
    }

    /// `join` without the download. `acceptVault` gets the vault's ID, and may throw before the device is added.
    package static func enrol(
        relay: URL, account: String, credential: Credential, directory: URL, keyProvider: any StorageKeyProvider,
        deviceName: String?, expecting: String?, connection: ConnectionOptions, isReadOnly: Bool = false,
        folder: String? = nil,
        acceptVault: @escaping @Sendable (Digest) throws -> Void = { _ in }
    ) async throws -> Vault {
        try await explained {
            let (client, name) = try prepare(relay, account, directory, deviceName, connection)
            _ = try expecting.map { try Fingerprint($0) }
            let member = try await CredentialLogin.logIn(client, with: credential)
            let notes = UnshownCodeNotes(directory: directory.path)
            let vault = try await NewState.establish(in: directory, for: folder, keyProvider, client, name) {
                enrolment in
                let jobs = try enrolment.join(
                    credential: member, expecting: expecting, isReadOnly: isReadOnly, acceptVault: acceptVault)
                for code in notes.codes where jobs.store.log.chain.keyring[code] != nil {
                    try jobs.store.unshownCodes.add(code)
                }
                return jobs
            }
            notes.removeAll()
            return vault
        }
    }

    static func checked(invite: String?) throws -> String {
        guard (invite ?? "").utf8.count <= 256 else {
            throw VaultError(.invalidInput, "That is too long for an invite.")
        }
        return invite ?? ""
    }

    package static func requireVacant(_ directory: URL) throws {
        do {
            try StateDirectory(path: directory.path, create: false).requireVacant()
        } catch let error as VaultError where error.code == .noVault {
            return
        }
    }

    static func prepare(
        _ relay: URL, _ account: String, _ directory: URL, _ deviceName: String?, _ connection: ConnectionOptions
    ) throws -> (RelayClient, deviceName: String) {
        let account = try AccountName(checking: account)
        try requireVacant(directory)
        return (try connection.client(at: relay.absoluteString, account: account), try checked(deviceName: deviceName))
    }

    package static func checked(deviceName: String?) throws -> String {
        try Roster.checked(deviceName ?? ProcessInfo.processInfo.hostName)
    }
}
