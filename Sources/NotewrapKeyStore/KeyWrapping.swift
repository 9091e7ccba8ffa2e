import NotewrapCrypto
import NotewrapSupport

/// An entry that is already in the key file.
package typealias Sibling = (wrapped: Bytes, binding: Bytes)

/// Protects one key for the key file. `binding` names the namespace and ID, and must be authenticated.
package protocol KeyWrapping: Sendable {
    /// `sibling` has just opened. With it, one passphrase, passkey or TPM serves all of a namespace's keys.
    func wrap(_ key: SecretKey<StorageKey>, binding: Bytes, beside sibling: Sibling?) async throws -> Bytes
    /// A `CryptoError` or a `FormatError` means that the entry is damaged.
    func unwrap(_ wrapped: Bytes, binding: Bytes) async throws -> SecretKey<StorageKey>
    /// Destroys whatever the entry keeps outside the file. It may be asked twice.
    func discard(_ wrapped: Bytes) async throws
}

extension KeyWrapping {
    package func discard(_ wrapped: Bytes) async throws {}
}

/// The purpose of a key that seals storage keys.
package enum Wrapping {}

extension SecretKey<Wrapping> {
    package func wrap(_ key: SecretKey<StorageKey>, binding: Bytes) throws -> Bytes {
        try key.secret.withBytes { try Cobblestone.seal($0, key: self, context: binding) }
    }

    package func unwrap(_ wrapped: Bytes, binding: Bytes) throws -> SecretKey<StorageKey> {
        var bytes = try Cobblestone.open(wrapped, key: self, context: binding)
        return try SecretKey<StorageKey>(SecretBytes(wiping: &bytes))
    }
}
