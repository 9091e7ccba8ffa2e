import FoundationEssentials
import NotewrapCrypto
import NotewrapKeyStore
import NotewrapProtocol
import NotewrapSupport

/// Credentials and devices. Every change needs a credential: a device's own keys cannot make one.
///
/// Wherever an ID is taken, its first four or more digits or the member's name will do, if only one member matches.
extension Vault {
    /// The vault's credentials, as of the last sync. A local vault has none.
    public func credentials() async throws -> [MemberInfo] {
        try await read { try $0.seats().filter(\.member.isCredential).map(MemberInfo.init) }
    }

    /// The vault's devices, as of the last sync. A local vault has none.
    public func devices() async throws -> [MemberInfo] {
        try await read { store in
            try store.seats().filter { !$0.member.isCredential }.map { seat in
                var device = MemberInfo(seat)
                device.hasLeft = store.log.chain.departed.contains(seat.key)
                return device
            }
        }
    }

    /// This device's ID among ``devices()``. A local vault gets one when it connects.
    public var deviceID: String {
        get async throws {
            try await requireConnected()
            return try await read { $0.log.device.key.memberID }
        }
    }

    /// The device that this ID, start of an ID or name means, by the relay's latest keyring.
    ///
    /// - Throws: ``VaultError/Code/notFound``, or ``VaultError/Code/invalidInput`` if several match.
    public func findDevice(_ id: String) async throws -> MemberInfo {
        MemberInfo(try await members.currentRoster().seat(id, among: "device") { !$0.isCredential })
    }

    /// As ``findDevice(_:)``, for a credential and its label.
    public func findCredential(_ id: String) async throws -> MemberInfo {
        MemberInfo(try await members.currentRoster().seat(id, among: "credential", \.isCredential))
    }

    /// Gives a device another name, in history too. That device uses it for conflict copies from its next sync on.
    @discardableResult
    public func renameDevice(id: String, to name: String, using credential: Credential) async throws -> MemberInfo {
        try await members.rename(device: id, to: name, using: credential)
    }

    /// Enrols `new`. The relay hears of it only once it has been seen to unwrap the vault's key.
    @discardableResult
    public func addCredential(_ new: Credential, label: String? = nil, using credential: Credential) async throws
        -> MemberInfo
    {
        try await members.enrol(new, label: label, using: credential) { _, _ in nil }
    }

    /// Adds a password and removes the old one in one step, under a new content key.
    ///
    /// - Parameter replacing: The ID of the old password. It defaults to `credential`, or else the only password.
    @discardableResult
    public func changePassword(
        to password: String, algorithm: PasswordAlgorithm = .argon2id, replacing id: String? = nil,
        using credential: Credential
    ) async throws -> MemberInfo {
        try await members.enrol(.password(password, algorithm: algorithm), label: nil, using: credential) {
            roster, signer in
            if let id { return try roster.seat(id, among: "password") { $0.kind == .password } }
            let passwords = roster.seats.filter { $0.member.kind == .password }
            guard signer.kind == .password || passwords.count <= 1 else {
                throw VaultError(.invalidInput, "The vault has \(passwords.count) passwords. Name the one to replace.")
            }
            return signer.kind == .password ? roster[signer.key] : passwords.first
        }
    }

    /// Removes a credential, under a new content key.
    ///
    /// - Returns: The members that it had enrolled. They stay, so the user should look them over.
    @discardableResult
    public func removeCredential(id: String, using credential: Credential) async throws -> [MemberInfo] {
        let removed = try await members.remove(id, among: "credential", \.isCredential, using: credential)
        return try await read { try $0.rosters.latest().seats.filter { $0.addedBy == removed }.map(MemberInfo.init) }
    }

    /// Removes another device, under a new content key that it never gets.
    public func revokeDevice(id: String, using credential: Credential) async throws {
        _ = try await members.remove(id, among: "device", { !$0.isCredential }, using: credential)
    }

    /// Starts a new content key. Absent credentials and devices get it too, and no note is uploaded again.
    public func rotateContentKey(using credential: Credential) async throws {
        let signer = try await members.signer(credential)
        try await online {
            try $0.membership.change(by: signer, present: [$0.store.log.device], rotating: true) { _ in }
        }
    }

    /// Does what a new device would do with this credential, short of joining, and says which one it is.
    public func testCredential(_ credential: Credential) async throws -> MemberInfo {
        try await members.currentRoster().requireCredential(of: credential.kind)
        let (client, fingerprint) = try await read { [network = engine.network] store in
            (
                try RelayClient(address: store.contact.address, account: store.identity.account, network: network),
                Fingerprint(store.log.chain.head).description
            )
        }
        let keys = try await explained { try await CredentialLogin.logIn(client, with: credential) }
        let seat = try await explained {
            try await Worker().run {
                try Enrolment.rehearseJoin(
                    client: client.cancelled(by: $0), credential: keys,
                    expecting: fingerprint)
            }
        }
        try await markShown(keys)
        return MemberInfo(seat)
    }

    /// A credential's wrapped key, exactly as it is stored.
    package func exportCredential(id: String) async throws -> Data {
        try await read { store in
            try store.requireConnected()
            let seat = try store.rosters.latest().seat(id, among: "credential", \.isCredential)
            guard let slot = store.log.slot(of: seat.member) else {
                throw VaultError.relayDamaged("that wrapped key is missing")
            }
            return Data(slot)
        }
    }

    /// Leaves the vault, and deletes this device's state and keys. The vault cannot be used afterwards.
    ///
    /// - Parameter force: Goes ahead although changes are unsent or the relay cannot be told.
    /// - Returns: Whether the relay knows that this device is gone. If not, revoke it from another device.
    @discardableResult
    public func logOut(force: Bool = false) async throws -> Bool {
        let (hasLeft, spare) = try await engine.perform(as: .sync) { jobs, directory in
            let store = jobs.store
            func requireAllSent(_ code: VaultError.Code, _ outcome: String) throws {
                guard !force, case let pending = try store.transaction.read(store.status).pending, pending > 0 else {
                    return
                }
                guard store.isConnected else {
                    throw VaultError(code, "This vault's notes are only on this device, so it was not deleted.")
                }
                let notes = pending == 1 ? "1 changed note has" : "\(pending) changed notes have"
                throw VaultError(code, "\(notes) not been sent, so \(outcome).")
            }
            try requireAllSent(.unsentChanges, "this device stays logged in")
            var hasLeft = true
            do {
                if store.isConnected { try jobs.membership.leave() }
            } catch {
                hasLeft = store.log.isRevoked
                guard hasLeft || (force && !(error is CancellationError)) else { throw error }
            }
            try store.locks.holding(StoreLock.allCases) {
                // An app may have written while the relay was being told.
                try requireAllSent(.failed, "this device keeps its notes, although it has left the vault. Back them up")
                try directory.erase()
            }
            return (hasLeft, store.records.keys.secrets.spare)
        }
        try await StorageKeyChange(vault: self).eraseKeys(spare: spare)
        return hasLeft
    }

    var members: MemberChanges { MemberChanges(vault: self) }
}

extension Store {
    fileprivate func seats() throws -> [Roster.Seat] { try isConnected ? rosters.latest().seats : [] }
}
