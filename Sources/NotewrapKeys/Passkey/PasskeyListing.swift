import FoundationEssentials

/// The passkeys that one prompt brought up.
///
/// Only the first one's output is sure. For the others, a Solo 1 gives a wrong output or none, until it is asked for
/// that passkey alone.
package struct PasskeyListing: Sendable {
    package struct Entry: Sendable {
        /// A key may cut a name short, though to no less than this.
        private static let shortestCutName: Int = 32

        package let credentialID: Data
        package let userName: String?
        package let answer: PasskeyEvaluation?
        package let isSure: Bool

        package init(credentialID: Data, userName: String?, output: PRFOutput?, isSure: Bool) throws {
            try PasskeyError.checkCredentialID(credentialID)
            self.credentialID = credentialID
            self.userName = userName
            self.isSure = isSure
            answer = try output.map {
                try PasskeyEvaluation(credentialID: credentialID, output: $0, userName: userName)
            }
        }

        /// False only if its name shows that it was made for someone else.
        func mayBelong(to user: String?) -> Bool {
            guard let user = user?.lowercased(), let name = userName?.lowercased(), !name.isEmpty else { return true }
            // A vault's passkey has its relay after the account.
            return name == user || name.hasPrefix(user + " (")
                || (name.utf8.count >= Self.shortestCutName && (user + " (").hasPrefix(name))
        }
    }

    package let entries: [Entry]
    /// Asks for one passkey alone. That takes another touch, but not the PIN again.
    package let askAgain: @Sendable (_ credentialID: Data) async throws -> PasskeyEvaluation?

    package init(entries: [Entry], askAgain: @escaping @Sendable (Data) async throws -> PasskeyEvaluation?) {
        self.entries = entries
        self.askAgain = askAgain
    }

    /// Nil if that passkey gives no output.
    package func sureAnswer(of entry: Entry) async throws -> PasskeyEvaluation? {
        entry.isSure ? entry.answer : try await askAgain(entry.credentialID)
    }
}

/// An authenticator that knows which of its answers are unsure.
package protocol ListingAuthenticator: PasskeyAuthenticator {
    /// Prompts once.
    func list(_ request: PasskeyEvaluationRequest) async throws -> PasskeyListing
}

/// An authenticator that can tell whom its passkeys are for, without using one.
package protocol NamingAuthenticator: PasskeyAuthenticator {
    /// The user names of the relying party's passkeys. Empty if this very authenticator cannot tell.
    func userNames(for profile: PasskeyProfile, timeout: Duration) async throws -> [String]
}

extension PasskeyAuthenticator {
    func listing(for request: PasskeyEvaluationRequest) async throws -> PasskeyListing {
        if let lister = self as? any ListingAuthenticator { return try await lister.list(request) }
        let entries = try await evaluate(request).map {
            try PasskeyListing.Entry(
                credentialID: $0.credentialID, userName: $0.userName, output: $0.output, isSure: true)
        }
        return PasskeyListing(entries: entries) { _ in nil }
    }
}
