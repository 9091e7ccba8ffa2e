import NotewrapCrypto
import NotewrapKeyStore
import NotewrapKeys
import NotewrapSupport
import NotewrapTPM
import NotewrapUnlock
import Synchronization

/// A random wrapping key in a TPM's object, whose authorisation value comes from the user's PIN.
final class PINSecret: UserSecret {
    private let tpm: TPMCaller
    private let prompt: TPMPINKeyProvider.Prompt
    /// It is not sent again, or a prompt that keeps giving one wrong answer would lock the chip for every program.
    private let lastRefused: Mutex<SecretKey<TPM>?> = Mutex(nil)

    init(tpm: TPMCaller, prompt: @escaping TPMPINKeyProvider.Prompt) {
        self.tpm = tpm
        self.prompt = prompt
    }

    func enrol() async throws -> (recipe: Bytes, key: SecretKey<Wrapping>) {
        let limit = try await tpm.run { try $0.guessLimit() }
        guard limit.triesLeft > 0 else { throw Self.lockedOut(limit) }
        let mustBeStrong = !limit.holdsAgainstThief
        guard let text = try await prompt(.new(mustBeStrong: mustBeStrong)) else {
            throw KeyStoreError.keyUnavailable("A new key needs a PIN, and none was given. Give one.")
        }
        let salt = SystemRandom().bytes(PINRecipe.saltSize)
        let authorization = try PIN(new: text, mustBeStrong: mustBeStrong).authorization(salt: salt)
        let secret = SecretKey<Wrapping>().secret
        let object = try await tpm.run { try $0.seal(secret, under: nil, authorization: authorization) }
        // Unsealed, so that no key is ever wrapped under a secret that the chip would not give back.
        return (PINRecipe(salt: salt, object: object).encoded, try await unseal(object, authorization, typed: text))
    }

    func key(from encoded: Bytes) async throws -> (key: SecretKey<Wrapping>, refusal: KeyStoreError) {
        let recipe = try PINRecipe(decoding: encoded)
        let limit = try await tpm.run { chip in
            try chip.requireParent(of: recipe.object)
            return try chip.guessLimit()
        }
        guard limit.triesLeft > 0 else { throw Self.lockedOut(limit) }
        guard let text = try await prompt(.existing(triesLeft: limit.triesLeft)) else {
            throw KeyStoreError.keyUnavailable("The key store is locked. Give its PIN, or unlock it.")
        }
        guard let authorization = try PIN(text)?.authorization(salt: recipe.salt),
            authorization != lastRefused.withLock({ $0 })
        else { throw Self.wrongPIN(text, limit) }
        return (
            try await unseal(recipe.object, authorization, typed: text),
            .keyUnavailable("The PIN is right, but the key file is damaged. Restore it from a backup.")
        )
    }

    private func unseal(_ object: SealedObject, _ authorization: SecretKey<TPM>, typed text: String) async throws
        -> SecretKey<Wrapping>
    {
        do {
            return try await SecretKey(tpm.run { try $0.unseal(object, authorization: authorization) })
        } catch let denial as TPM.Denial {
            if denial == .wrongAuthorization { lastRefused.withLock { $0 = authorization } }
            let limit = try await tpm.run { try $0.guessLimit() }
            throw denial == .lockedOut ? Self.lockedOut(limit) : Self.wrongPIN(text, limit)
        }
    }

    private static func wrongPIN(_ text: String, _ limit: GuessLimit) -> KeyStoreError {
        let wrong = "The PIN is wrong." + (text.strayBlankRemark(calling: "PIN").map { " " + $0 } ?? "")
        guard limit.triesLeft > 0 else { return .keyUnavailable("\(wrong) \(lockedOut(limit))") }
        let tries = limit.triesLeft == 1 ? "1 more wrong try" : "\(limit.triesLeft) more wrong tries"
        return .keyUnavailable("\(wrong) Nothing was changed. The TPM locks out after \(tries).")
    }

    private static func lockedOut(_ limit: GuessLimit) -> KeyStoreError {
        let minutes = (limit.recoverySeconds + 59) / 60
        let wait =
            limit.recoverySeconds == 0
            ? "Reset its count"
            : "Leave the machine on for up to \(minutes) min to get one more try, or reset the count"
        return .keyUnavailable(
            "The TPM is locked out after too many wrong tries, and refuses even the right PIN. The key is intact, so do "
                + "not clear the TPM. \(wait): tpm2_dictionarylockout --clear-lockout")
    }
}
