import FoundationEssentials
import Notewrap
import NotewrapCommandLine
import NotewrapKeyStore
import NotewrapSupport

extension Commands {
    static let storageKey: [Command<Action>] = [
        Command(
            "key rotate-storage", summary: "Change the key that protects this device's state.",
            example: "key rotate-storage"
        ) {
            try await $0.rotateStorageKey()
        },
        Command(
            "key move-store", ["K"], summary: "Move to another key store, or to a new passphrase.",
            options: [KeyStores.newPassphraseFile],
            example: "key move-store tpm"
        ) { try await $0.moveKeyStore() },
        Command("lock", summary: "Lock a passphrase or passkey key store.", example: "lock") { try await $0.lock() },
        Command(
            "unlock", summary: "Open a passphrase or passkey store for a time.", options: [Session.unlockTime],
            example: "unlock --for 8h"
        ) {
            try await $0.unlock()
        },
    ]
}

extension Session {
    fileprivate static let unlockTime: Option = Option(
        "for", "TIME", summary: "How long, such as 90s, 15m (the default), 8h or 2d.")

    var keyStores: KeyStores { get throws { KeyStores(session: self, home: try home) } }

    fileprivate func rotateStorageKey() async throws {
        let vault = try await openVault()
        try show(keyID: await vault.rotateStorageKey(), of: vault)
    }

    fileprivate func moveKeyStore() async throws {
        let vault = try await openVault()
        let target = try await keyStores.choose(arguments.operands[0].text)
        try show(keyID: await vault.moveStorageKey(to: target), of: vault)
    }

    fileprivate func lock() async throws {
        try await lockableStore().lock()
        try console.result(["locked": .bool(true)], ["Locked."])
    }

    fileprivate func unlock() async throws {
        let seconds = try seconds(Self.unlockTime) ?? 15 * 60
        try await lockableStore().unlock(for: .seconds(seconds))
        let end = Date() + Double(seconds)
        try console.result(
            ["locked": .bool(false), "until": JSON(end)],
            ["Unlocked until \(end.timestamp). To end that sooner: notewrap lock"])
    }

    private func lockableStore() async throws -> any LockableKeyProvider {
        let stores = try keyStores
        return try await Vault.lockable(
            Vault.keyProvider(of: stores.home) { try stores.provider(named: $0, namespace: $1) })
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
}

extension StorageKeyProvider {
    /// Such as `tpm (protected by hardware)`.
    var summary: String { "\(name) (\(protection.words))" }
}
