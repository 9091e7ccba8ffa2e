import FoundationEssentials

/// Storage for one small secret value: the PRF output of the passkey that was used last.
///
/// Whoever reads the value can open that passkey's records with no prompt, so keep it as you would keep the key.
/// Give each manager a cache of its own.
public protocol PRFCache: Sendable {
    /// Returns nil if nothing is stored.
    func load() async throws -> Data?
    /// Replaces what is stored. The value has under 2 KiB.
    func save(_ value: Data) async throws
    /// Succeeds if nothing is stored, too.
    func clear() async throws
}
