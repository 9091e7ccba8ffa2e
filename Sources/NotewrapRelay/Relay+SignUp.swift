import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

extension Relay {
    package static let inviteDays: Int = 7
    package static let mostInviteUses: Int = 1_000_000
    package static let uploaderSeconds: Int = 86_400

    /// Makes a code that is good for this many sign-ups. Only its hash is stored.
    package func invite(uses: Int = 1) throws -> String {
        let code = CrockfordBase32.encode(random.bytes(15))
        try store.write(durable: true) {
            try $0.addInvite(hash: Self.hash(ofInvite: code), expires: now + Self.inviteDays * 86_400, uses: uses)
        }
        return code
    }

    package func hasAccounts() throws -> Bool { try store.read { try $0.hasAccounts() } }

    func signUp(_ request: SignUpRequest, from address: Bytes?) throws -> Position {
        if let address { try store.write(durable: false) { try spend(from: bucket(.signUps, address), $0) } }
        if !request.url.isEmpty { try requireAddressedHere(request.url) }
        let chain = try verifying { try Chain(genesis: request.genesis) }
        return try store.write(durable: true) { transaction in
            let existing = try transaction.account(named: request.account)
            if existing?.chain.vault == chain.vault { return chain.head }
            // The invite is checked first, so that strangers cannot learn which accounts exist. A refusal
            // rolls back, and leaves it unused.
            if !configuration.openSignUp,
                try !transaction.useInvite(hash: Self.hash(ofInvite: request.invite), now: now)
            {
                throw Refusal(.inviteRequired, "Signing up needs an invite that is unused and has not expired.")
            }
            guard existing == nil else { throw Refusal(.accountExists, "This account already has a vault.") }

            guard var account = try transaction.addAccount(named: request.account, chain: chain, now: now) else {
                throw Refusal(.unavailable, "Another sign-up for this account was under way. Try again.", retryAfter: 1)
            }
            try transaction.addEntry(request.genesis, to: &account)
            try transaction.setMembership(Membership(since: 0), of: request.uploader, in: account)
            let quota = try quota(of: account, in: transaction)
            try extend(&account, with: [request.keyring], slots: request.slots, within: quota, in: transaction)
            return chain.head
        }
    }

    private static func hash(ofInvite code: String) -> Digest {
        Digest(of: labelled("invite", [Bytes(code.uppercased().filter { !$0.isWhitespace }.utf8)]))
    }
}
