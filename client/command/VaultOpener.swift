import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapSupport

/// Opens this device's vault, with the key store that its state names.
struct VaultOpener: Sendable {
    let arguments: Arguments
    let console: Console

    var keyStores: KeyStores { get throws { try KeyStores(arguments: arguments, console: console) } }

    /// For a command that needs a relay or a credential. It refuses a local vault before the user is asked anything.
    func openConnected() async throws -> Vault {
        let vault = try await open()
        try await vault.requireConnected()
        return vault
    }

    /// - Parameter fromAnyFolder: Goes on although the working directory is in another vault's folder.
    func open(fromAnyFolder: Bool = false) async throws -> Vault {
        let stores = try keyStores
        let vault = try await Vault.open(directory: stores.home, choose: stores.provider)
        if !fromAnyFolder, !arguments.has(Options.home), environmentValue("NOTEWRAP_HOME") == nil,
            let folder = try await vault.otherFolder(around: ".")
        {
            throw UsageError(
                "You are in \(folder.printable), which is not the folder of the vault in \(stores.home.path.printable). "
                    + "Nothing was done. Name the state directory that you mean with --home DIR, or leave this folder.")
        }
        try stores.rememberOptions()
        console.showProgress(of: vault)
        return vault
    }
}
