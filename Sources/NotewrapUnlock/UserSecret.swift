import NotewrapCrypto
import NotewrapKeyStore
import NotewrapSupport

/// A wrapping key that only the user can bring about. A recipe is the public part of that: a salt, for instance.
package protocol UserSecret: Sendable {
    /// Asks the user for a new secret.
    func enrol() async throws -> (recipe: Bytes, key: SecretKey<Wrapping>)
    /// Asks the user for the secret again.
    func key(from recipe: Bytes) async throws -> SecretKey<Wrapping>
    /// What to say when the answer does not open the entry.
    var refusal: KeyStoreError { get }
}
