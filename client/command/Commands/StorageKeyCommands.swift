import FoundationEssentials
import Notewrap
import NotewrapCommandLine
import NotewrapKeyStore
import NotewrapSupport

/// `key rotate-storage`, `key move-store`, `lock` and `unlock`.
struct StorageKeyCommands: Sendable {
    static let unlockTime: Option = Option(
        "for", "TIME", summary: "How long, such as 90s, 15m (the default), 8h or 2d.")

    let arguments: Arguments
    let console: Console
    let opener: VaultOpener

    func rotate() async throws {
        let vault = try await opener.open()
        try show(keyID: await vault.rotateStorageKey(), of: vault)
    }

    func move() async throws {
        let vault = try await opener.open()
        let target = try await opener.keyStores.choose(arguments.operands[0].text)
        try show(keyID: await vault.moveStorageKey(to: target), of: vault)
    }

    func lock() async throws {
        try await lockableStore().lock()
        try console.result(["locked": .bool(true)], ["Locked."])
    }

    func unlock() async throws {
        let seconds = try arguments.seconds(Self.unlockTime) ?? 15 * 60
        try await lockableStore().unlock(for: .seconds(seconds))
        let end = Date() + Double(seconds)
        try console.result(
            ["locked": .bool(false), "until": JSON(end)],
            ["Unlocked until \(end.localTime). To end that sooner: notewrap lock"])
    }

    private func show(keyID: Int, of vault: Vault) throws {
        let provider = vault.keyProvider
        try console.result(
            [
                "keyId": .number(keyID), "keyStore": .string(provider.name),
                "keyProtection": .string(provider.protection.rawValue),
            ],
            [
                "This device's state is now sealed under storage key \(keyID), and the old key is removed.",
                "Key store: \(provider.summary)",
            ])
    }

    private func lockableStore() async throws -> any LockableKeyProvider {
        try await Vault.lockable(opener.keyStores.current())
    }
}
