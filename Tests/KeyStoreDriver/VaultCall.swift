import FoundationEssentials
import Notewrap

/// Does one thing with a vault, as an app would, and prints the store that has its key and the vault's note.
struct VaultCall {
    /// The verb, the state directory, and to create or join also the relay's address and a password.
    let arguments: [String]
    let keys: any StorageKeyProvider

    func run() async throws {
        let vault = try await obtain()
        if arguments[0] == "move" { try await vault.moveStorageKey(to: keys) }
        print(vault.keyProvider.name)
        print(String(decoding: try await vault.note(at: "note.md").content, as: UTF8.self))
        if arguments[0] == "logout" { try await vault.logOut() }
    }

    private func obtain() async throws -> Vault {
        let directory = URL(filePath: arguments[1])
        guard let relay = URL(string: arguments[2]), !arguments[2].isEmpty else {
            return try await Vault.open(directory: directory, keyProvider: keys)
        }
        let password = Credential.password(arguments[3])
        guard arguments[0] == "create" else {
            return try await Vault.join(
                relay: relay, account: "ada", credential: password, directory: directory, keyProvider: keys)
        }
        let vault = try await Vault.create(
            relay: relay, account: "ada", credential: password, directory: directory, keyProvider: keys
        ).vault
        try await vault.write(Data("hello".utf8), to: "note.md", basedOn: nil)
        try await vault.sync()
        return vault
    }
}
