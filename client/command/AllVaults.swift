import FoundationEssentials
import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapKeyStore

/// The vaults of a command that works on several, each with its own key store and its own name in messages.
struct AllVaults: Sendable {
    let shelf: VaultShelf
    let arguments: Arguments
    let console: Console

    func console(for entry: VaultShelf.Entry) -> Console {
        var own: Console = console
        own.label = entry.name
        // The default vault's name is needed too, by a user who stands in another one's folder.
        own.vault = ((try? shelf.entries()) ?? []).map(\.name) == [VaultShelf.defaultName] ? nil : entry.name
        return own
    }

    var provider: VaultShelf.KeyProviderChoice {
        { entry, name, namespace in
            var own: Arguments = arguments
            own.set(Options.home, entry.directory.path)
            return try KeyStores(arguments: own, console: console(for: entry)).provider(
                named: name, namespace: namespace)
        }
    }
}

extension AllVaults {
    /// For `--all`: the home that was given, or else every vault. There must be one.
    init(requiredBy arguments: Arguments, console: Console) throws {
        let shelf: VaultShelf = try arguments.givenHome().map { VaultShelf(only: $0) } ?? arguments.shelf()
        guard try !shelf.entries().isEmpty else {
            throw StateDirectory.noVault(try shelf.directory(named: VaultShelf.defaultName).path)
        }
        self.init(shelf: shelf, arguments: arguments, console: console)
    }
}
