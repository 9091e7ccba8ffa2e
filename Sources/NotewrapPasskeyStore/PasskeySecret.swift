import FoundationEssentials
import NotewrapCrypto
import NotewrapKeyStore
import NotewrapKeys
import NotewrapSupport
import NotewrapUnlock

struct PasskeySecret: UserSecret {
    let authenticator: (any PasskeyAuthenticator)?
    let relyingPartyID: String
    let namespace: String

    func enrol() async throws -> (recipe: Bytes, key: SecretKey<Wrapping>) {
        let salt = SystemRandom().bytes(PasskeyRecipe.saltSize)
        let (id, key) = try await ceremony(salt: salt) {
            let user = try PasskeyUser(id: Data(SystemRandom().bytes(16)), name: namespace)
            return try await $0.createCredential(user: user, excluding: [])
        }
        return (PasskeyRecipe(salt: salt, credentialID: Bytes(id)).encoded, key)
    }

    func key(from encoded: Bytes) async throws -> (key: SecretKey<Wrapping>, refusal: KeyStoreError) {
        let recipe = try PasskeyRecipe(decoding: encoded)
        let answer = try await ceremony(salt: recipe.salt) {
            try await $0.evaluateCredential(credentialIDs: [Data(recipe.credentialID)])
        }
        return (answer.key, .keyUnavailable("This passkey does not open the key. Use the one that made it."))
    }

    private func ceremony(
        salt: Bytes, _ body: (PasskeyManager) async throws -> PasskeyEvaluation
    ) async throws -> (credentialID: Data, key: SecretKey<Wrapping>) {
        guard let authenticator else {
            throw KeyStoreError.keyUnavailable("The key store is locked. Present its passkey, or unlock it.")
        }
        do {
            // The label keeps an edited key file from asking for the output that opens a vault.
            let input = labelled("storage-prf", [salt])
            let info = labelled("storage-passkey", [])
            let profile = try PasskeyProfile(relyingPartyID: relyingPartyID, prfSalt: Data(input), hkdfInfo: Data(info))
            let answer = try await body(
                PasskeyManager(profile: profile, relyingPartyName: "Notewrap storage", authenticator: authenticator))
            return (answer.credentialID, try SecretKey(HKDF.sha256(answer.output.secret, info: info, count: 32)))
        } catch let error as PasskeyError {
            try Task.checkCancellation()
            // What the app's own callback threw means more to the app than a summary of it.
            if let cause = error.underlyingError { throw cause }
            throw KeyStoreError.keyUnavailable("The key store's passkey gave no key. \(error.message)")
        }
    }
}
