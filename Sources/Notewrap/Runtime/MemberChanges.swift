import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Has the user present a credential, and changes the members on its word. No lock is held while the user is asked.
struct MemberChanges {
    let vault: Vault

    /// The keys of the member that `credential` is, by the relay's latest keyring.
    func signer(_ credential: Credential) async throws -> MemberKeys {
        try await identify(credential, in: currentRoster())
    }

    /// The keys of the member that `credential` is, by this device's own copy of the keyring.
    private func identify(_ credential: Credential, in roster: Roster) async throws -> MemberKeys {
        try roster.requireCredential(of: credential.kind)
        let account = try await vault.read { $0.identity.account }
        let candidates = try await explained {
            try await credential.candidates(account: account, passwords: roster.passwords, passkeys: roster.passkeys) {
                roster[$0.key] != nil
            }
        }
        guard let keys = candidates.first(where: { roster[$0.key] != nil }) else {
            throw VaultError(.credentialRefused, "This \(credential.kind) does not open the vault.")
        }
        try await vault.markShown(keys)
        return keys
    }

    func currentRoster() async throws -> Roster { try await vault.online { try $0.membership.current() } }

    func enrol(
        _ new: Credential, label: String?, using credential: Credential,
        replacing: (Roster, MemberKeys) throws -> Roster.Seat?
    ) async throws -> MemberInfo {
        try await vault.requireConnected()
        let account = try await vault.read { $0.identity.account }
        try await explained { try new.checkStrength(account: account) }
        let given = try label.map(Roster.checked)
        let roster = try await currentRoster()
        let signer = try await identify(credential, in: roster)
        let old = try replacing(roster, signer)
        let relay = try await vault.read { $0.contact.address.url }
        let keys = try await explained {
            try await new.enrol(account: account, relay: relay, passwords: roster.passwords, passkeys: roster.passkeys)
        }
        guard roster[keys.key] == nil else {
            throw VaultError(.invalidInput, "The vault has this \(new.kind) already.")
        }
        let label = given ?? old?.details.label ?? new.kind.description
        return try await vault.online { jobs in
            try jobs.membership.change(by: signer, present: [keys]) { roster in
                roster.seats.removeAll { $0.key == old?.key }
                try roster.add(keys, label: label, time: jobs.store.environment.clock.now)
            }
            try jobs.store.log.learnKeys()
            return MemberInfo(
                try jobs.store.rosters.latest().seat(keys.key.memberID, among: "credential") { _ in true })
        }
    }

    func rename(device id: String, to name: String, using credential: Credential) async throws -> MemberInfo {
        let label: String = try Roster.checked(name)
        let roster: Roster = try await currentRoster()
        let key: VerifyingKey = try roster.seat(id, among: "device") { !$0.isCredential }.key
        let signer: MemberKeys = try await identify(credential, in: roster)
        return try await vault.online { jobs in
            try jobs.membership.change(by: signer) { roster in
                guard let place = roster.seats.firstIndex(where: { $0.key == key }) else {
                    throw VaultError(.notFound, "That device is no longer in the vault.")
                }
                roster.seats[place].details.label = label
            }
            try jobs.store.log.learnKeys()
            return MemberInfo(try jobs.store.rosters.latest().seat(key.memberID, among: "device") { _ in true })
        }
    }

    func remove(
        _ id: String, among kind: String, _ test: (Member) -> Bool, using credential: Credential
    ) async throws -> VerifyingKey {
        let roster = try await currentRoster()
        let key = try roster.seat(id, among: kind, test).key
        guard try await vault.read({ $0.log.device.key }) != key else {
            throw VaultError(.invalidInput, "That is this device. Log out instead, or revoke it from another one.")
        }
        let signer = try await identify(credential, in: roster)
        try await vault.online { jobs in
            let unshown = try jobs.store.transaction.read { try jobs.store.unshownCodes.keys }
            try jobs.membership.change(by: signer) { roster in
                roster.seats.removeAll { $0.key == key }
                let left = roster.seats.filter(\.member.isCredential)
                guard left.isEmpty || left.contains(where: { !unshown.contains($0.key) }) else {
                    throw VaultError(
                        .invalidInput,
                        "That would leave only a recovery code that was never shown. Nothing was removed. Add another "
                            + "credential first.")
                }
            }
        }
        return key
    }
}

extension Roster {
    fileprivate var passkeys: [Bytes] {
        seats.filter { $0.kind == .passkey }.map(\.details.credentialID).filter { !$0.isEmpty }
    }

    /// Spares the user a prompt that could only end in a refusal.
    func requireCredential(of kind: MemberKind) throws {
        guard seats.contains(where: { $0.kind == kind }) else {
            throw VaultError(.credentialRefused, "The vault has no \(kind).")
        }
    }

    func seat(_ id: String, among kind: String, _ test: (Member) -> Bool) throws -> Seat {
        let eligible: [VerifyingKey: Seat] = Dictionary(seats.filter { test($0.member) }.map { ($0.key, $0) }) { $1 }
        let key: VerifyingKey = try MemberQuery(id).find(among: eligible.mapValues(\.details.label), noun: kind)
        guard let seat = eligible[key] else { throw VaultError(.notFound, "The vault has no such \(kind).") }
        return seat
    }
}
