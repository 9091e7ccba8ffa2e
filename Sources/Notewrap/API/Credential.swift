import FoundationEssentials
import NotewrapCrypto
import NotewrapKeys
import NotewrapProtocol
import NotewrapSupport

/// How a password is hashed. Whoever gives the password again must name the same algorithm.
@nonexhaustive public enum PasswordAlgorithm: String, Sendable {
    /// 64 MiB, three passes, four lanes.
    case argon2id
    /// HMAC-SHA-256 with 600,000 rounds, for clients that have only Web Crypto. It is cheaper to guess against.
    case pbkdf2
}

/// Something that opens a vault: one that exists, or one that is about to be enrolled.
public struct Credential: Sendable {
    private enum Secret: Sendable {
        case password(SecretBytes, PasswordAlgorithm)
        case recoveryCode(RecoveryCode)
        case passkey(PasskeyManager)
        case app(SecretKey<Credential>)
    }

    private let secret: Secret

    /// A password. A new one must be strong enough, or enrolling it fails with `invalidInput`.
    public static func password(_ text: String, algorithm: PasswordAlgorithm = .argon2id) -> Credential {
        Credential(secret: .password(SecretBytes(text.utf8), algorithm))
    }

    /// A recovery code. To enrol another, pass a new `RecoveryCode()` and show it to the user.
    public static func recoveryCode(_ code: RecoveryCode) -> Credential { Credential(secret: .recoveryCode(code)) }

    /// The manager prompts when the credential is used, and makes a new passkey when it is enrolled.
    public static func passkey(_ manager: PasskeyManager) -> Credential { Credential(secret: .passkey(manager)) }

    /// A secret that the app keeps or derives for its user. Whoever has it can read the notes and owns the vault.
    ///
    /// - Parameter bytes: 32 bytes that nobody can guess. They are not stretched, so a password's plain hash will not do.
    /// - Throws: ``VaultError/Code/invalidInput`` for any other size, or if every byte is the same.
    public static func secret(_ bytes: Data) throws -> Credential {
        guard let key = SecretKey<Credential>(fromApp: bytes) else {
            throw VaultError(.invalidInput, "An app's secret is 32 random bytes. Pass the bytes, and not their text.")
        }
        return Credential(secret: .app(key))
    }

    /// What it would be listed as.
    public var kind: MemberKind {
        switch secret {
        case .password: .password
        case .recoveryCode: .recoveryCode
        case .passkey: .passkey
        case .app: .secret
        }
    }

    /// Throws if this could not be enrolled, before anything is asked of the relay or the user.
    package func checkStrength(account: AccountName) throws {
        guard case .password(let text, _) = secret else { return }
        guard let problem = Vault.problem(withNewPassword: text.withBytes { $0.text }, account: account.text) else {
            return
        }
        throw VaultError(.invalidInput, problem.description)
    }

    /// What to add if it is refused: that a password has a space at one end.
    package var refusalRemark: String? {
        guard case .password(let text, _) = secret else { return nil }
        return text.withBytes { $0.text }.strayBlankRemark(calling: "password")
    }

    /// The keys that `isWanted` takes, or else all that it was offered, the likeliest first.
    ///
    /// A security key may hold several passkeys; `passkeys` narrows them down if they are known.
    package func candidates(
        account: AccountName, passwords: PasswordParameters, passkeys: [Bytes],
        until isWanted: (MemberKeys) async throws -> Bool = { _ in false }
    ) async throws -> [MemberKeys] {
        guard case .passkey(let manager) = secret else {
            let keys = try await derive(account, passwords)
            _ = try await isWanted(keys)
            return [keys]
        }
        let found = try await manager.discoverCredentials(userName: account.text, allowing: passkeys.map { Data($0) }) {
            try await isWanted(Self.keys(of: $0, manager, account))
        }
        return try found.map { try Self.keys(of: $0, manager, account) }
    }

    /// The keys of a credential that is about to be enrolled.
    ///
    /// - Parameter relay: Goes into a new passkey's name.
    package func enrol(account: AccountName, relay: String? = nil, passwords: PasswordParameters, passkeys: [Bytes])
        async throws
        -> MemberKeys
    {
        try checkStrength(account: account)
        guard case .passkey(let manager) = secret else { return try await derive(account, passwords) }
        // A passkey made with a user ID that the authenticator has seen would destroy the earlier one.
        let user = try PasskeyUser(
            id: Data(SystemRandom().bytes(32)), name: PasskeyName(account: account.text, relay: relay).text)
        return try Self.keys(
            of: await manager.createCredential(user: user, excluding: passkeys.map { Data($0) }), manager, account)
    }

    private func derive(_ account: AccountName, _ passwords: PasswordParameters) async throws -> MemberKeys {
        try await Worker().run { _ in
            switch secret {
            case .recoveryCode(let code): return try MemberKeys(.recoveryCode, secret: code.secret(), account: account)
            case .app(let key):
                let derived: SecretKey<MemberKeys> = try key.derive("app-secret")
                return try MemberKeys(.appSecret, secret: derived.secret, account: account)
            case .passkey: throw VaultError(.invalidInput, "A passkey needs a ceremony.")
            case .password(let text, let algorithm):
                let kdf: PasswordKDF =
                    algorithm == .pbkdf2
                    ? .pbkdf2(rounds: passwords.pbkdf2Rounds)
                    : .argon2id(memoryKiB: passwords.memoryKiB, passes: passwords.passes, lanes: passwords.lanes)
                guard kdf.hasAcceptableCosts else {
                    throw VaultError.relayDamaged("it asks for password costs that are too low or too high")
                }
                let salt = passwords.salt.bytes
                let derived = try kdf.derive(Password(text.withBytes { $0.text }), salt: salt, account: account.text)
                return try MemberKeys(.password(kdf, salt: salt), secret: derived, account: account)
            }
        }
    }

    private static func keys(of passkey: PasskeyEvaluation, _ manager: PasskeyManager, _ account: AccountName) throws
        -> MemberKeys
    {
        try MemberKeys(
            .passkey(manager.profile, credentialID: passkey.credentialID), secret: passkey.output.secret,
            account: account)
    }
}
