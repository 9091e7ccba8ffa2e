import NotewrapProtocol

/// The fingerprint of a relay's own TLS key. A device that pins one trusts that key, and no certificate authority.
public struct RelayKey: Hashable, Sendable, CustomStringConvertible {
    package let pin: KeyPin

    /// Reads what `notewrap-relay tls fingerprint` prints: `sha256:` and 64 hexadecimal digits.
    public init(_ fingerprint: String) throws {
        guard let pin = KeyPin(fingerprint) else {
            throw VaultError(
                .invalidInput,
                "The fingerprint of a relay's key is sha256: and 64 hexadecimal digits. Its operator gets it from "
                    + "'notewrap-relay tls fingerprint'.")
        }
        self.pin = pin
    }

    package init(pin: KeyPin) { self.pin = pin }

    /// The fingerprint, for the user to compare. It is no secret.
    public var description: String { pin.description }
}
