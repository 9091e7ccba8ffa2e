import NotewrapCrypto
import NotewrapKeys
import NotewrapProtocol
import NotewrapSupport
import NotewrapSystem

/// Connects a local vault to a relay. While it asks the user or the relay, it holds no lock that other work needs.
struct Connecting {
    let vault: Vault
    let client: RelayClient

    func createAccount(credential: Credential, invite: String) async throws -> RecoveryCode {
        let code = RecoveryCode()
        let spare = try MemberKeys(.recoveryCode, secret: code.secret(), account: client.account)
        try await connect { applicant in
            let members = [applicant.device, spare.key]
            // This also finds a relay that is down, before a passkey is made for nothing.
            if try await ask({ try applicant.findsOwnAccount() }) {
                let founder = try await logInAsFounder(credential)
                try await vault.write { try $0.connector.noteAttempt(enrolling: members) }
                return try await ask { try applicant.resumeAccount(credential: founder, spare: spare) }
            }
            let passwords = PasswordParameters(salt: SystemRandom().value())
            let founder = try await credential.enrol(
                account: client.account, relay: client.address.url, passwords: passwords, passkeys: [])
            try await vault.write { try $0.connector.noteAttempt(enrolling: members, founding: passwords) }
            return try await ask {
                try applicant.createAccount(invite: invite, passwords: passwords, founder: founder, spare: spare)
            }
        }
        return code
    }

    func joinAccount(credential: Credential, expecting: String?) async throws {
        try await connect { applicant in
            let member = try await CredentialLogin.logIn(client, with: credential)
            try await vault.write { try $0.connector.noteAttempt(enrolling: [applicant.device]) }
            return try await ask { try applicant.joinAccount(credential: member, expecting: expecting) }
        }
    }

    /// Returns once the vault is connected, by this process or another.
    static func wait(for vault: Vault) async throws {
        guard try await !vault.read(\.isConnected) else { return }
        let changes = WakeUps()
        let inotify = try? Inotify { _ in changes.wake() }
        defer { withExtendedLifetime(inotify) {} }
        let hearsChanges = (try? inotify?.watchTimes(of: vault.directory.changeSignal)) != nil
        var stream = changes.stream.makeAsyncIterator()
        while try await !vault.read(\.isConnected) {
            if hearsChanges { await stream.next() } else { try await Task.sleep(for: WakeUps.pollInterval) }
        }
    }

    /// Tries take turns, since each removes from the account what those before it had enrolled.
    private func connect(_ apply: (Applicant) async throws -> EnrolledDevice) async throws {
        let lock = try await Worker().run { try vault.directory.files.lock(LockFiles.connecting, $0) }
        defer { lock.unlock() }
        let (name, earlier) = try await vault.read { ($0.identity.name, try $0.connector.attempts()) }
        let device = try await apply(Applicant(client: client, deviceName: name, after: earlier))
        defer { vault.directory.signalChange() }
        try await vault.job { try $0.store.connector.become(device) }
    }

    private func logInAsFounder(_ credential: Credential) async throws -> MemberKeys {
        do {
            return try await CredentialLogin.logIn(client, with: credential)
        } catch let error as VaultError where error.code == .credentialRefused {
            throw VaultError(
                .accountExists,
                "An earlier try made this account before it was cut short, and this \(credential.kind) does not open "
                    + "it. Try again with the credential that was given then, or choose another account name.")
        }
    }

    private func ask<Value: Sendable>(_ conversation: @escaping @Sendable () throws -> Value) async throws -> Value {
        try await Worker().run { [client] cancellation in
            client.cancellation = cancellation
            return try conversation()
        }
    }
}
