import NotewrapCrypto
import NotewrapKeyStore
import NotewrapKeys
import NotewrapSupport
import NotewrapUnlock

struct PassphraseSecret: UserSecret {
    /// Takes the place of an account's name, and cannot be one, so the result never equals a vault password's.
    private static let domain: String = "storage key"

    let prompt: PassphraseKeyProvider.Prompt

    func enrol() async throws -> (recipe: Bytes, key: SecretKey<Wrapping>) {
        guard let text = try await prompt(.new) else {
            throw KeyStoreError.keyUnavailable("A new key needs a passphrase, and none was given. Give one.")
        }
        guard Password.problem(withNew: text, account: Self.domain) == nil, let password = try? Password(text) else {
            throw KeyStoreError.invalidRequest(
                "The passphrase is too weak, or over \(Password.sizeLimit) bytes. Someone with a copy of the disk can "
                    + "guess at it, so choose four or more unrelated words.")
        }
        let recipe = PassphraseRecipe(salt: SystemRandom().bytes(PassphraseRecipe.saltSize))
        return (recipe.encoded, try await Self.derive(password, recipe: recipe))
    }

    func key(from encoded: Bytes) async throws -> (key: SecretKey<Wrapping>, refusal: KeyStoreError) {
        let recipe = try PassphraseRecipe(decoding: encoded)
        guard let text = try await prompt(.existing) else {
            throw KeyStoreError.keyUnavailable("The key store is locked. Give its passphrase, or unlock it.")
        }
        let remark = text.strayBlankRemark(calling: "passphrase").map { " " + $0 } ?? ""
        let refusal = KeyStoreError.keyUnavailable("The passphrase is wrong.\(remark) Nothing was changed; try again.")
        guard let password = try? Password(text) else { throw refusal }
        return (try await Self.derive(password, recipe: recipe), refusal)
    }

    private static func derive(_ password: Password, recipe: PassphraseRecipe) async throws -> SecretKey<Wrapping> {
        try await offload { try SecretKey(recipe.kdf.derive(password, salt: recipe.salt, account: domain)) }
    }
}
