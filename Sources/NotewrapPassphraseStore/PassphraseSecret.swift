import NotewrapCrypto
import NotewrapKeyStore
import NotewrapKeys
import NotewrapSupport
import NotewrapUnlock

/// The recipe is Argon2id's memory in KiB, passes and lanes, then the salt.
struct PassphraseSecret: UserSecret {
    private static let saltSize: Int = 16
    /// Takes the place of an account's name, and cannot be one, so the result never equals a vault password's.
    private static let domain: String = "storage key"

    let prompt: PassphraseKeyProvider.Prompt
    let refusal: KeyStoreError = .keyUnavailable("The passphrase is wrong. Nothing was changed; try again.")

    func enrol() async throws -> (recipe: Bytes, key: SecretKey<Wrapping>) {
        guard let text = try await prompt(.new) else {
            throw KeyStoreError.keyUnavailable("A new key needs a passphrase, and none was given. Give one.")
        }
        guard let password = try? Password(text), (try? password.checkStrength(account: Self.domain)) != nil else {
            throw KeyStoreError.invalidRequest(
                "The passphrase is too weak, or over \(Password.sizeLimit) bytes. Someone with a copy of the disk can "
                    + "guess at it, so choose four or more unrelated words.")
        }
        let recipe = [65_536, 3, 4].flatMap(\.encoded) + SystemRandom().bytes(Self.saltSize)
        return (recipe, try await Self.derive(password, recipe: recipe))
    }

    func key(from recipe: Bytes) async throws -> SecretKey<Wrapping> {
        guard let text = try await prompt(.existing) else {
            throw KeyStoreError.keyUnavailable("The key store is locked. Give its passphrase, or unlock it.")
        }
        guard let password = try? Password(text) else { throw refusal }
        return try await Self.derive(password, recipe: recipe)
    }

    private static func derive(_ password: Password, recipe: Bytes) async throws -> SecretKey<Wrapping> {
        var reader = ByteReader(recipe)
        let kdf = try PasswordKDF.argon2id(memoryKiB: reader.number(), passes: reader.number(), lanes: reader.number())
        let salt = try reader.fixed(saltSize)
        guard reader.remaining == 0, kdf.hasAcceptableCosts else { throw FormatError("its costs are out of range") }
        return try await offload { try SecretKey(kdf.derive(password, salt: salt, account: domain)) }
    }
}
