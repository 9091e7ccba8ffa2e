import FoundationEssentials
import NotewrapCrypto
import NotewrapKeys
import NotewrapSupport

/// What the page is to ask of the browser, and how its answer is read.
struct PageRequest: Sendable {
    /// Either the failure, or the rest in base64url.
    private struct Answer: Decodable {
        let failure: String?
        let credentialId: String?
        let output: String?
        let authenticatorData: String?
    }

    let json: JSON
    let profile: PasskeyProfile
    private let allowed: [Data]

    init(_ request: PasskeyCreationRequest, purpose: String?) {
        let user: JSON = [
            "id": Self.encode(request.user.id), "name": .string(request.user.name),
            "displayName": .string(request.user.displayName),
        ]
        profile = request.profile
        allowed = []
        json = Self.describe(
            request.profile, app: request.relyingPartyName, account: request.user.name, purpose: purpose, user: user,
            credentials: request.excludedCredentialIDs, timeout: request.timeout)
    }

    init(_ request: PasskeyEvaluationRequest, account: String?, purpose: String?) {
        profile = request.profile
        allowed = request.allowedCredentialIDs
        json = Self.describe(
            request.profile, app: request.relyingPartyName, account: request.userName ?? account, purpose: purpose,
            user: .null, credentials: allowed, timeout: request.timeout)
    }

    /// Reads what the page sent. Only names of failures are taken from it, never their text.
    func evaluation(from body: Bytes) throws(PasskeyError) -> PasskeyEvaluation {
        guard let answer = try? JSONDecoder().decode(Answer.self, from: Data(body)) else { throw .malformedAnswer }
        if let name = answer.failure { throw failure(named: name) }
        func bytes(_ text: String?) -> Bytes? { text.flatMap { Bytes(base64URL: $0) } }
        // Authenticator data starts with the hash of the relying party's ID, and then the flags.
        guard let id = bytes(answer.credentialId), var output = bytes(answer.output),
            let data = bytes(answer.authenticatorData),
            data.count > 32, data.starts(with: Digest(of: Bytes(profile.relyingPartyID.utf8)).bytes),
            let evaluation = try? PasskeyEvaluation(
                credentialID: Data(id), output: PRFOutput(secret: SecretBytes(wiping: &output)))
        else { throw .malformedAnswer }
        let userVerified: UInt8 = 0x04
        guard data[32] & userVerified != 0 else { throw .unverifiedAnswer }
        guard allowed.isEmpty || allowed.contains(evaluation.credentialID) else { throw .otherPasskey }
        return evaluation
    }

    func failure(named name: String) -> PasskeyError { PasskeyError(pageFailure: name, at: profile.relyingPartyID) }

    private static func describe(
        _ profile: PasskeyProfile, app: String, account: String?, purpose: String?, user: JSON, credentials: [Data],
        timeout: Duration
    ) -> JSON {
        [
            "app": .string(app.printable), "account": account.map { .string($0.printable) } ?? .null,
            "purpose": purpose.map { .string($0.printable) } ?? .null,
            "rp": ["id": .string(profile.relyingPartyID), "name": .string(app)], "user": user,
            "credentials": .array(credentials.map(encode)), "salt": encode(profile.prfSalt),
            "timeout": .number(Int(timeout / .milliseconds(1))),
        ]
    }

    private static func encode(_ data: Data) -> JSON { .string(Bytes(data).base64URL) }
}

extension PasskeyError {
    fileprivate static let malformedAnswer: PasskeyError = PasskeyError(
        .operationFailed, "The browser's answer was malformed. Try again, or use another browser.")

    fileprivate static let unverifiedAnswer: PasskeyError = PasskeyError(
        .unsupported,
        "The passkey answered without verifying you, which gives another secret. Set a PIN or screen lock for it, or "
            + "use another credential.")

    fileprivate static let otherPasskey: PasskeyError = PasskeyError(
        refusal: .noMatchingPasskey, "That passkey is not one of those asked for. Choose one that was enrolled.")

    fileprivate init(pageFailure: String, at host: String) {
        switch pageFailure {
        case "cancelled": self = .cancelled
        case "no-webauthn":
            self.init(.unsupported, "This browser has no passkeys for \(host). Use another, or a security key.")
        case "other-salt":
            self.init(
                .unsupported,
                "The passkey page of \(host) has another PRF salt, so it serves another app. Check the site's name.")
        case "no-prf":
            self.init(
                .unsupported,
                "This passkey provider lacks the PRF extension, so it cannot protect a key. Use another provider or a "
                    + "security key. If it has just saved a passkey, you can delete that.")
        case "excluded":
            self.init(
                .operationFailed,
                "This provider already holds an enrolled passkey, which still works. Use another for a new one.")
        default: self.init(.operationFailed, "The browser could not use a passkey. Try again, or use another browser.")
        }
    }
}
