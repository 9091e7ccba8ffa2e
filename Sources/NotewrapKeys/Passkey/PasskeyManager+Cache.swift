import FoundationEssentials
import NotewrapCrypto
import NotewrapSupport

extension PasskeyManager {
    /// Opens a record with the cached output, and no prompt. Returns nil if that opens none of them.
    public func recoverKeyFromCache(wrappedKeys: [PasskeyRecord]) async throws -> RecoveredKey? {
        try await cachedEvaluation().flatMap { try? open(wrappedKeys, with: $0) }
    }

    /// Wraps a key under the cached passkey, with no prompt. Returns nil if none is cached.
    public func rewrapKeyFromCache(key: Data) async throws -> PasskeyRecord? {
        try PasskeyRecord.checkKey(SecretBytes(key))
        return try await cachedEvaluation().map { try wrapKey(key, with: $0) }
    }

    /// Empties the cache. Passkeys and records stay as they are.
    public func clearLocalState() async throws {
        do {
            try await cache?.clear()
        } catch {
            throw PasskeyError(categorising: error, during: "Clearing the passkey cache")
        }
    }

    /// A cache that cannot be written must not cost the caller the result of a ceremony.
    func remember(_ evaluation: PasskeyEvaluation) async {
        guard let cache else { return }
        let entry = evaluation.output.secret.withUnsafeBytes { Data($0) } + evaluation.credentialID
        try? await cache.save(checksum(of: entry) + entry)
    }

    private func cachedEvaluation() async throws -> PasskeyEvaluation? {
        let value: Data?
        do {
            value = try await cache?.load()
        } catch {
            throw PasskeyError(categorising: error, during: "Reading the passkey cache")
        }
        guard let value, value.count < 2048, value.prefix(32) == checksum(of: value.dropFirst(32)) else { return nil }
        let entry = value.dropFirst(32)
        return try? PasskeyEvaluation(credentialID: Data(entry.dropFirst(32)), output: PRFOutput(entry.prefix(32)))
    }

    /// Rewrapping under a damaged output, or under another profile's, would give a record that no passkey opens.
    private func checksum(of entry: Data) -> Data {
        var input = labelled("prf-cache", [Bytes(profile.json.text.utf8)])
        defer { input.wipe() }
        input += entry
        return Data(Digest(of: input).bytes)
    }
}
