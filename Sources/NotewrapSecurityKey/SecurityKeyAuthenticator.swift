import NotewrapKeys

/// Passkeys on a FIDO2 security key, through libfido2.
///
/// The key needs the hmac-secret extension, room for a discoverable credential, and a PIN or a fingerprint.
public struct SecurityKeyAuthenticator: PasskeyAuthenticator {
    /// Returns the PIN, or nil if the user gives up. A ceremony waits for it, so it should end when its task is
    /// cancelled.
    public typealias PINProvider = @Sendable (_ triesLeft: Int) async throws -> String?

    /// What the user has to do next.
    @nonexhaustive public enum Notice: Sendable, Equatable, CustomStringConvertible {
        case insertKey
        case chooseKey(count: Int)
        case touchKey
        /// A new passkey takes a second touch, to show that it works.
        case touchKeyAgain
        case verifyOnKey
        case fallingBackToPIN
        /// The key holds several passkeys of one name, and one touch did not bring the right one.
        case touchKeyForAnotherPasskey

        /// A sentence to show.
        public var description: String {
            switch self {
            case .insertKey: "Plug in your security key."
            case .chooseKey(let count): "\(count) security keys are plugged in. Touch the one to use."
            case .touchKey: "Touch your security key."
            case .touchKeyAgain: "Touch your security key again, to test the new passkey."
            case .verifyOnKey: "Verify yourself on your security key, with its fingerprint reader or keypad."
            case .fallingBackToPIN: "The security key did not recognise you, so it needs its PIN."
            case .touchKeyForAnotherPasskey: "Touch your security key again, to try another of its passkeys."
            }
        }
    }

    private let chooser: KeyChooser
    private let pin: PINProvider
    private let notice: @Sendable (Notice) -> Void

    /// - Parameters:
    ///   - devicePath: A hidraw node, or a `SOCK_SEQPACKET` Unix socket that carries 64-byte CTAPHID reports.
    ///     With nil, attached keys are looked for, and the user chooses among several by touch.
    ///   - pin: Asked only if the key needs a PIN, and at most once in a ceremony: eight misses wipe a key.
    public init(
        devicePath: String? = nil, pin: @escaping PINProvider, notice: @escaping @Sendable (Notice) -> Void = { _ in }
    ) {
        self.init(search: { devicePath.map { [$0] } ?? HIDNodes().securityKeys }, pin: pin, notice: notice)
    }

    package init(
        search: @escaping @Sendable () -> [String], pin: @escaping PINProvider,
        notice: @escaping @Sendable (Notice) -> Void
    ) {
        self.chooser = KeyChooser(search: search, notice: notice)
        self.pin = pin
        self.notice = notice
    }

    /// Unknown while no key is attached.
    public func capability(for profile: PasskeyProfile) async -> PasskeyCapability {
        do {
            return try await chooser.suitableKeys().isEmpty ? .unknown : .supported
        } catch {
            return (error as? PasskeyError)?.category == .unsupported ? .unsupported : .unknown
        }
    }

    public func create(_ request: PasskeyCreationRequest) async throws -> PasskeyEvaluation {
        var session = try await session(request.profile, timeout: request.timeout, interaction: .interactive)
        return try await session.create(request)
    }

    /// Takes one touch if the request names passkeys. If it names none, each after the first takes another.
    public func evaluate(_ request: PasskeyEvaluationRequest) async throws -> [PasskeyEvaluation] {
        let listing = try await list(request)
        var answers: [PasskeyEvaluation] = []
        for entry in listing.entries where answers.isEmpty || request.allowedCredentialIDs.isEmpty {
            if let answer = try await listing.sureAnswer(of: entry) { answers.append(answer) }
        }
        guard !answers.isEmpty else { throw PasskeyError.noOutput }
        return answers
    }

    private func session(
        _ profile: PasskeyProfile, timeout: Duration, interaction: PasskeyInteraction
    ) async throws -> KeySession {
        let key = try await chooser.choose(interaction: interaction)
        return KeySession(key: key, profile: profile, timeout: timeout, askForPIN: pin, notice: notice)
    }
}

extension SecurityKeyAuthenticator: ListingAuthenticator {
    package func list(_ request: PasskeyEvaluationRequest) async throws -> PasskeyListing {
        var session = try await session(request.profile, timeout: request.timeout, interaction: request.interaction)
        return try await session.list(allowing: request.allowedCredentialIDs)
    }
}

extension SecurityKeyAuthenticator: NamingAuthenticator {
    package func userNames(for profile: PasskeyProfile, timeout: Duration) async throws -> [String] {
        var session = try await session(profile, timeout: timeout, interaction: .interactive)
        return try await session.userNames()
    }
}
