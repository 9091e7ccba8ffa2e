import NotewrapProtocol

/// Logs in with a credential, knowing nothing of the vault but what the relay tells anyone, as a new device must.
struct CredentialLogin {
    private let client: RelayClient
    private var member: MemberKeys?
    private var hasMetFormerMember: Bool = false

    static func logIn(_ client: RelayClient, with credential: Credential) async throws -> MemberKeys {
        let passwords = try await Worker().run { try client.cancelled(by: $0).challenge().passwords }
        var login = CredentialLogin(client: client)
        _ = try await credential.candidates(account: client.account, passwords: passwords, passkeys: []) {
            try await login.attempt($0)
        }
        guard let member = login.member else {
            throw client.refusal(of: credential.kind, wasRemoved: login.hasMetFormerMember)
        }
        return member
    }

    private mutating func attempt(_ keys: MemberKeys) async throws -> Bool {
        guard try await Worker().run({ [client] in try client.cancelled(by: $0).admits(keys) }) else { return false }
        if client.isFormerMember { hasMetFormerMember = true } else { member = keys }
        return member != nil
    }
}

extension RelayClient {
    /// Logs in with the first of these credentials that is a member.
    package func logIn(asOneOf candidates: [MemberKeys]) throws -> MemberKeys {
        var wasRemoved = false
        for candidate in candidates where try admits(candidate) {
            if !isFormerMember { return candidate }
            wasRemoved = true
        }
        throw refusal(of: candidates.first.map { MemberKind($0) } ?? .password, wasRemoved: wasRemoved)
    }

    /// A former member is let in too, to read of its removal.
    fileprivate func admits(_ keys: MemberKeys) throws -> Bool {
        do {
            try logIn(as: keys.signing)
            return true
        } catch let refusal as Refusal where refusal.code == .loginRefused {
            return false
        }
    }

    fileprivate func refusal(of kind: MemberKind, wasRemoved: Bool) -> VaultError {
        VaultError(
            .credentialRefused,
            wasRemoved
                ? "This \(kind) has been removed from the vault. Use another credential."
                : "The \(kind) is wrong, or this relay has no account called \(account.text).")
    }
}
