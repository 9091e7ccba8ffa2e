/// A password or recovery code that cannot be used as it is. The message never holds the secret.
public struct CredentialError: Error, Sendable, Equatable, CustomStringConvertible {
    /// The cause, and what to do about it.
    public let message: String

    /// Makes one up, for a preview or a test.
    public init(_ message: String) { self.message = message }

    public var description: String { message }
}
