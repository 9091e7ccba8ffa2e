import FoundationEssentials
import NotewrapCrypto

/// The 32 secret bytes that a passkey gives for a profile's salt. They never print, and are wiped after their last use.
public struct PRFOutput: Sendable, Equatable {
    package let secret: SecretBytes

    /// For an authenticator of your own.
    public init(_ bytes: Data) throws { try self.init(secret: SecretBytes(bytes)) }

    package init(secret: SecretBytes) throws {
        try PasskeyError.checkSize(secret.count, of: "A PRF output", within: 32...32)
        self.secret = secret
    }
}

/// One passkey's answer.
public struct PasskeyEvaluation: Sendable, Equatable {
    /// Which passkey answered.
    public let credentialID: Data
    /// What it gave for the profile's salt.
    public let output: PRFOutput
    /// The name that the authenticator keeps with the passkey, if it tells. Escape it before showing it.
    public let userName: String?

    /// A credential ID has 1 to 1,023 bytes.
    public init(credentialID: Data, output: PRFOutput, userName: String? = nil) throws {
        try PasskeyError.checkCredentialID(credentialID)
        self.credentialID = credentialID
        self.output = output
        self.userName = userName
    }
}

extension PasskeyError {
    static func checkCredentialID(_ id: Data) throws {
        try checkSize(id.count, of: "A credential ID", within: 1...1023)
    }
}
