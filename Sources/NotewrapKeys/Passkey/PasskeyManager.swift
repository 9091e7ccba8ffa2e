import FoundationEssentials
import NotewrapCrypto
import Synchronization

/// Wraps a 32-byte key under passkeys, and gets it back. Every error that it throws is a `PasskeyError`.
///
/// ```swift
/// let manager = PasskeyManager(profile: profile, relyingPartyName: "Example", authenticator: authenticator)
/// let record = try await manager.createAndWrapKey(user: user, key: key)
/// let recovered = try await manager.recoverKey(wrappedKeys: [record])
/// ```
public final class PasskeyManager: Sendable {
    /// A key, and the record that it came from.
    public struct RecoveredKey: Sendable {
        /// The one of the given records whose passkey answered.
        public let record: PasskeyRecord
        package let secret: SecretBytes

        /// A copy, which is the caller's to protect.
        public var key: Data { secret.withUnsafeBytes { Data($0) } }
    }

    /// Only records with this profile are opened.
    public let profile: PasskeyProfile
    let relyingPartyName: String
    let authenticator: any PasskeyAuthenticator
    let timeout: Duration
    let cache: (any PRFCache)?
    let isInCeremony: Atomic<Bool> = Atomic(false)

    /// - Parameters:
    ///   - timeout: For a whole ceremony, the user's part included. At most an hour.
    ///   - cache: Keeps the latest PRF output, so that whoever can read the cache needs no passkey.
    public init(
        profile: PasskeyProfile, relyingPartyName: String, authenticator: any PasskeyAuthenticator,
        timeout: Duration = .seconds(60), cache: (any PRFCache)? = nil
    ) {
        self.profile = profile
        self.relyingPartyName = relyingPartyName
        self.authenticator = authenticator
        self.timeout = timeout
        self.cache = cache
    }

    /// Whether a ceremony could succeed now. Never prompts.
    public var capability: PasskeyCapability {
        get async { await authenticator.capability(for: profile) }
    }

    /// Makes a passkey and wraps `key` under it.
    ///
    /// - Parameter existing: An authenticator that holds the passkey of one of these records refuses, instead of
    ///   replacing a passkey that has the same user ID.
    public func createAndWrapKey(
        user: PasskeyUser, key: Data, excluding existing: [PasskeyRecord] = []
    ) async throws -> PasskeyRecord {
        try PasskeyRecord.checkKey(SecretBytes(key))
        // An authenticator replaces by relying party and user ID, whatever the rest of the profile is.
        let excluded = existing.filter { $0.profile.relyingPartyID == profile.relyingPartyID }.map(\.credentialID)
        let evaluation = try await createCredential(user: user, excluding: excluded)
        let record = try wrapKey(key, with: evaluation)
        await remember(evaluation)
        return record
    }

    /// Prompts once for all the records of this profile. The passkey that answers selects the record.
    public func recoverKey(
        wrappedKeys: [PasskeyRecord], interaction: PasskeyInteraction = .interactive
    ) async throws -> RecoveredKey {
        let records = wrappedKeys.filter { $0.profile == profile }
        guard !records.isEmpty else {
            throw PasskeyError(.invalidInput, "None of the records has this manager's profile. Pass one that does.")
        }
        let evaluation = try await evaluateOne(of: records.map(\.credentialID), interaction: interaction)
        let recovered = try open(records, with: evaluation)
        await remember(evaluation)
        return recovered
    }

    /// Prompts once, for one of these passkeys; if there are none, for any discoverable one.
    public func evaluateCredential(
        credentialIDs: [Data], interaction: PasskeyInteraction = .interactive
    ) async throws -> PasskeyEvaluation {
        let evaluation = try await evaluateOne(of: credentialIDs, interaction: interaction)
        await remember(evaluation)
        return evaluation
    }

    /// Wraps a 32-byte key, with a fresh IV and no prompt.
    public func wrapKey(_ key: Data, with evaluation: PasskeyEvaluation) throws -> PasskeyRecord {
        try PasskeyRecord.wrap(
            SecretBytes(key), profile: profile, credentialID: evaluation.credentialID, prf: evaluation.output.secret,
            random: SystemRandom())
    }

    /// Opens a record of this profile, with no prompt.
    public func unwrapKey(_ record: PasskeyRecord, with evaluation: PasskeyEvaluation) throws -> Data {
        try open([record], with: evaluation).key
    }

    /// Opens the first record that the passkey can, so that a damaged copy does not hide a good one.
    func open(_ records: [PasskeyRecord], with evaluation: PasskeyEvaluation) throws -> RecoveredKey {
        var failure: any Error = PasskeyError(
            .invalidInput, "The record belongs to another profile or passkey. Evaluate the passkey that it names.")
        for record in records where record.profile == profile && record.credentialID == evaluation.credentialID {
            do {
                return RecoveredKey(record: record, secret: try record.unwrap(prf: evaluation.output.secret))
            } catch {
                failure = error
            }
        }
        throw failure
    }
}
