import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

extension Relay {
    static let badToken: Refusal = Refusal(.badToken, "The token is missing, wrong or expired. Log in again.")
    static let badChallenge: Refusal = Refusal(
        .badChallenge, "The challenge is wrong, used or expired. Ask for a new one.")

    func challenge(for name: AccountName) throws -> Challenge {
        let invented = try salts.tag("invented-salt", name.bytes)
        let passwords = try store.read { try $0.account(named: name)?.chain.keyring.passwords }
        let nonce = try tickets.issue("challenge", random.value() as RandomID, expires: now + Limits.challengeSeconds)
        return Challenge(
            nonce: nonce,
            passwords: passwords ?? PasswordParameters(salt: RandomID { $0.copyBytes(from: invented.prefix(16)) }))
    }

    func login(_ request: LoginRequest, from address: Bytes?) throws -> LoginReply {
        let refused = Refusal(.loginRefused, "No such account, or the key is not one of its members.")
        try requireAddressedHere(request.url)
        guard let (nonce, expires): (RandomID, Int) = try tickets.open("challenge", request.nonce, now: now) else {
            throw Self.badChallenge
        }
        guard request.member.verifies(request.signature, of: request.signedMessage) else { throw refused }
        let session = try store.write(durable: false) { transaction -> Session? in
            let account = try transaction.account(named: request.account)
            guard let account, let membership = try transaction.membership(of: request.member, in: account),
                !hasLapsed(membership, of: request.member, in: account)
            else {
                if let address { try limitGuesses(at: request.account, from: address, failed: true, transaction) }
                return nil
            }
            if let address {
                // Other kinds of key cannot be guessed, so no number of failures keeps them out. A former member's
                // kind is no longer known.
                if membership.until != nil || account.chain.keyring[request.member]?.kind == .password {
                    try limitGuesses(at: account.name, from: address, failed: false, transaction)
                }
                try spend(from: bucket(.memberLogins, account.name.bytes, request.member.bytes), transaction)
                try spend(from: bucket(.logins, address), transaction)
            }
            guard try transaction.useChallenge(nonce.bytes, expires: expires) else { throw Self.badChallenge }
            return Session(
                account: account.name, vault: account.chain.vault, member: request.member, membership: membership)
        }
        guard let session else { throw refused }
        return LoginReply(
            token: try tickets.issue("token", session, expires: now + Limits.tokenSeconds),
            isFormerMember: session.membership.until != nil)
    }

    /// Checks the token's seal and age. `account(of:)` checks that it still counts.
    func session(_ token: Bytes?) throws -> Session {
        guard let token, let (session, _): (Session, Int) = try tickets.open("token", token, now: now) else {
            throw Self.badToken
        }
        return session
    }

    /// The one account that a session reaches. Every route with a token goes through here.
    func account(of session: Session, in transaction: RelayTransaction, allowFormer: Bool = false) throws -> Account {
        guard let account = try transaction.account(named: session.account), account.chain.vault == session.vault,
            try transaction.membership(of: session.member, in: account) == session.membership,
            allowFormer || session.membership.until == nil,
            !hasLapsed(session.membership, of: session.member, in: account)
        else { throw Self.badToken }
        return account
    }

    /// A sign-up's uploader is a member that no keyring has listed yet, so no keyring entry could remove it.
    private func hasLapsed(_ membership: Membership, of key: VerifyingKey, in account: Account) -> Bool {
        membership.until == nil && account.chain.activeMember(key) == nil
            && now > account.created + Self.uploaderSeconds
    }
}
