import NotewrapCrypto
import NotewrapKeyStore
import NotewrapSupport

/// An entry is an item's random name, then the key sealed under that item's secret.
///
/// Each key has an item of its own, so removing a key also ends the old copies of the key file.
struct ItemWrapping: KeyWrapping {
    private static let nameSize: Int = 16

    let namespace: String
    let allowsUnlockDialog: Bool

    func wrap(_ key: SecretKey<StorageKey>, binding: Bytes, beside sibling: Sibling?) async throws -> Bytes {
        let name = SystemRandom().bytes(Self.nameSize)
        let secret = Self.newSecret()
        try await Keyring.withConnection(allowsUnlockDialog: allowsUnlockDialog) { _ = try store(secret, name, in: $0) }
        return try name + Self.wrappingKey(secret).wrap(key, binding: binding)
    }

    /// Stores, reads and deletes an item. Returns whether another process would have needed the user's consent.
    func runTrial() async throws -> Bool {
        let (item, needsConsent) = try await Keyring.withConnection(allowsUnlockDialog: allowsUnlockDialog) { keyring in
            let item = try store(Self.newSecret(), SystemRandom().bytes(Self.nameSize), in: keyring)
            return (item, Result { try keyring.isLockedToStrangers(item: item) })
        }
        // A service may want consent to a deletion too. An item that stays guards nothing, and changes no verdict.
        try? await Keyring.withConnection(allowsUnlockDialog: allowsUnlockDialog) { try $0.delete(item: item) }
        return try needsConsent.get()
    }

    func unwrap(_ wrapped: Bytes, binding: Bytes) async throws -> SecretKey<StorageKey> {
        let secret = try await Keyring.withConnection(allowsUnlockDialog: allowsUnlockDialog) {
            try $0.secret(attributes: attributes(wrapped))
        }
        guard let secret else { throw itemError("was deleted from the keyring") }
        do {
            return try Self.wrappingKey(secret).unwrap(Bytes(wrapped.dropFirst(Self.nameSize)), binding: binding)
        } catch CryptoError.wrongKey {
            throw itemError("was changed, or belongs to another key")
        }
    }

    func discard(_ wrapped: Bytes) async throws {
        try await Keyring.withConnection(allowsUnlockDialog: allowsUnlockDialog) {
            try $0.delete(attributes: attributes(wrapped))
        }
    }

    /// Returns the item's path.
    private func store(_ secret: SecretBytes, _ name: Bytes, in keyring: Keyring) throws -> String {
        let item = try keyring.store(secret, label: "Notewrap storage key (\(namespace))", attributes: attributes(name))
        guard try keyring.secret(attributes: attributes(name)) == secret else {
            try? keyring.delete(item: item)
            throw KeyStoreError.keyUnavailable("The keyring did not keep what it was given. Use another key store.")
        }
        return item
    }

    /// Text, because some services keep nothing else intact. Each letter carries four random bits.
    private static func newSecret() -> SecretBytes {
        SecretBytes(count: 64) { letters in
            SystemRandom().fill(letters)
            for index in letters.indices { letters[index] = 0x61 + letters[index] & 15 }
        }
    }

    private func attributes(_ entry: Bytes) -> [String: String] {
        ["application": "notewrap", "namespace": namespace, "item": Bytes(entry.prefix(Self.nameSize)).hex]
    }

    private static func wrappingKey(_ secret: SecretBytes) throws -> SecretKey<Wrapping> {
        try SecretKey(HKDF.sha256(secret, info: labelled("keyring-item", []), count: 32))
    }

    private func itemError(_ event: String) -> KeyStoreError {
        .keyUnavailable("The item \"Notewrap storage key (\(namespace))\" \(event). Restore the keyring from a backup.")
    }
}
