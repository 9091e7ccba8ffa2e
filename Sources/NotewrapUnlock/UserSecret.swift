import NotewrapCrypto
import NotewrapKeyStore
import NotewrapSupport

/// A wrapping key that only the user can bring about. A recipe is the public part of that: a salt, for instance.
package protocol UserSecret: Sendable {
    /// Asks the user for a new secret.
    func enrol() async throws -> (recipe: Bytes, key: SecretKey<Wrapping>)
    /// Asks the user for the secret again. `refusal` is what to say if that answer does not open the entry.
    func key(from recipe: Bytes) async throws -> (key: SecretKey<Wrapping>, refusal: KeyStoreError)
}

/// A key file's entry for a key that a `UserSecret` wraps.
package struct UserSecretEntry: BinaryCodable, Sendable {
    package let recipe: Bytes
    let sealed: Bytes

    package init(recipe: Bytes, sealed: Bytes) {
        self.recipe = recipe
        self.sealed = sealed
    }

    package init(from reader: inout ByteReader) throws {
        recipe = try reader.bytes()
        sealed = try reader.fixed(reader.remaining)
    }

    package func write(to writer: inout ByteWriter) {
        writer.bytes(recipe)
        writer.fixed(sealed)
    }
}
