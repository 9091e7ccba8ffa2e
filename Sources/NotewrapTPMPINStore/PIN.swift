import NotewrapCrypto
import NotewrapKeyStore
import NotewrapKeys
import NotewrapSupport
import NotewrapTPM

/// A PIN, which may be any text. Like a password, it is the same however a keyboard composes it.
package struct PIN: Sendable {
    private static let shortest: Int = 6

    private let password: Password

    /// Nil for text that could never have been set.
    init?(_ text: String) {
        guard let password = try? Password(text) else { return nil }
        self.password = password
    }

    /// Throws unless the text may be set as a PIN.
    package init(new text: String, mustBeStrong: Bool) throws {
        guard text.count >= Self.shortest, let pin = PIN(text) else {
            throw KeyStoreError.invalidRequest(
                "A PIN has at least \(Self.shortest) characters, and at most \(Password.sizeLimit) bytes.")
        }
        guard !mustBeStrong || Password.problem(withNew: text, account: "") == nil else {
            throw KeyStoreError.invalidRequest(
                "The PIN is too weak for this TPM, which has no lockout password or counts no wrong tries, so that a "
                    + "thief could go on guessing. Choose four or more unrelated words, or first set that password: "
                    + "tpm2_changeauth -c lockout file:FILE")
        }
        self = pin
    }

    /// A TPM takes no more than 32 bytes.
    func authorization(salt: Bytes) throws -> SecretKey<TPM> {
        try SecretKey(HKDF.sha256(password.secret, info: labelled("tpm-pin", [salt]), count: 32))
    }
}
