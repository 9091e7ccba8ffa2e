/// The stores that can be opened by their name alone. A raw value is its provider's `name`.
package enum KeyStoreKind: String, CaseIterable, Sendable {
    case secretService = "secret-service"
    case tpm
    case tpmWithPIN = "tpm-pin"
    case passphrase, passkey, file
}
