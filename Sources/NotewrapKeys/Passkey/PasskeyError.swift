/// Why a passkey operation failed. Branch on `category`; show `message`.
public struct PasskeyError: Error, CustomStringConvertible {
    /// What to branch on. No category will be added.
    public enum Category: Sendable, Equatable {
        /// No authenticator at hand can give a PRF output with user verification.
        case unsupported
        /// The user or the task gave up.
        case cancelled
        /// The ceremony outlasted its time limit.
        case timeout
        /// Another ceremony has not ended yet.
        case operationInProgress
        /// An argument or a record is malformed, or over a limit.
        case invalidInput
        /// Anything else. `refusal` may say more.
        case operationFailed
    }

    /// Everything worked, and the answer was no.
    @nonexhaustive public enum Refusal: Sendable, Equatable {
        /// `triesLeft` is nil if the key would not say.
        case wrongPIN(triesLeft: Int?)
        /// The key takes no PIN until it is plugged in again, or reset.
        case pinBlocked
        /// The authenticator did not recognise its user, by fingerprint for instance.
        case userNotVerified
        /// The authenticator holds none of the passkeys asked for.
        case noMatchingPasskey
        /// The record was altered, or was made with another passkey.
        case recordNotAuthentic
    }

    /// The kind of failure.
    public let category: Category
    /// The cause and the remedy. It holds no secret and is safe to print.
    public let message: String
    /// Set only in the category `operationFailed`.
    public let refusal: Refusal?
    /// What a callback, a cache or an authenticator threw, if that was not a `PasskeyError`.
    public let underlyingError: (any Error)?

    /// For an authenticator or a cache of your own. The message must hold no secret.
    public init(_ category: Category, _ message: String, underlyingError: (any Error)? = nil) {
        self.category = category
        self.message = message
        self.refusal = nil
        self.underlyingError = underlyingError
    }

    /// A refusal, in the category `operationFailed`.
    public init(refusal: Refusal, _ message: String) {
        self.category = .operationFailed
        self.message = message
        self.refusal = refusal
        self.underlyingError = nil
    }

    public var description: String { message }
}

extension PasskeyError {
    package static let cancelled: PasskeyError = PasskeyError(
        .cancelled, "The passkey request was cancelled. No record was changed; start again when you are ready.")

    /// Gives any error a category. A foreign error's own text stays out of the message, as it might quote a secret.
    init(categorising error: any Error, during activity: String) {
        switch error {
        case let error as PasskeyError: self = error
        case is CancellationError: self = .cancelled
        default:
            self.init(
                .operationFailed, "\(activity) failed with \(type(of: error)). No record was changed; try again.",
                underlyingError: error)
        }
    }

    static func checkSize(_ count: Int, of what: String, within range: ClosedRange<Int>) throws {
        guard !range.contains(count) else { return }
        let allowed = range.count == 1 ? "\(range.lowerBound)" : "\(range.lowerBound) to \(range.upperBound)"
        throw PasskeyError(.invalidInput, "\(what) must have \(allowed) bytes, but has \(count).")
    }
}
