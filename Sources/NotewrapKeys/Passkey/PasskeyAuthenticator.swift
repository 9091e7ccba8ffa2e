import FoundationEssentials

/// Something that holds passkeys: a security key, or whatever a browser can reach.
///
/// An implementation must verify the user in every ceremony, because a passkey gives another output without that.
/// It must also return soon after its task is cancelled, which is how the manager enforces the timeout.
public protocol PasskeyAuthenticator: Sendable {
    /// Never prompts.
    func capability(for profile: PasskeyProfile) async -> PasskeyCapability

    /// Makes a discoverable passkey, then evaluates it in an assertion. An output offered at creation will not do:
    /// only an assertion shows that the passkey can give it again.
    func create(_ request: PasskeyCreationRequest) async throws -> PasskeyEvaluation

    /// Prompts, and returns the passkeys that answered. Each output must be the one that its passkey always gives.
    func evaluate(_ request: PasskeyEvaluationRequest) async throws -> [PasskeyEvaluation]
}

/// Whether a ceremony could succeed.
public enum PasskeyCapability: Sendable, Equatable {
    case supported
    case unsupported
    /// Only trying will tell.
    case unknown
}

/// What to do when no suitable authenticator is attached.
public enum PasskeyInteraction: Sendable, Equatable {
    /// Wait for one, until the timeout.
    case interactive
    /// Fail at once, as `unsupported`.
    case immediatelyAvailable
}

/// What a manager asks of `PasskeyAuthenticator.create(_:)`.
public struct PasskeyCreationRequest: Sendable {
    /// The relying party, and the input for the PRF.
    public let profile: PasskeyProfile
    /// The app's name, to show in a prompt.
    public let relyingPartyName: String
    /// Whom the passkey is for.
    public let user: PasskeyUser
    /// An authenticator that holds one of these credentials must refuse.
    public let excludedCredentialIDs: [Data]
    /// How long the user has.
    public let timeout: Duration
}

/// What a manager asks of `PasskeyAuthenticator.evaluate(_:)`.
public struct PasskeyEvaluationRequest: Sendable {
    /// The relying party, and the input for the PRF.
    public let profile: PasskeyProfile
    /// The app's name, to show in a prompt.
    public let relyingPartyName: String
    /// The account in question, to show in a prompt.
    public let userName: String?
    /// If empty, any discoverable passkey of the relying party may answer.
    public let allowedCredentialIDs: [Data]
    /// Whether to wait for an authenticator that is not attached.
    public let interaction: PasskeyInteraction
    /// How long the user has.
    public let timeout: Duration
}
