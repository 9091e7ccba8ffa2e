import FoundationEssentials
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

    /// For a command whose operands name notes.
    func openWithPaths() async throws -> (vault: Vault, paths: PathOperands) {
        let vault = try await open()
        return (vault, PathOperands(operands: arguments.operands, folder: try await vault.folder))
    }

    /// - Parameter fromAnyFolder: Goes on although the working directory is in another vault's folder.
    func open(fromAnyFolder: Bool = false) async throws -> Vault {
        let stores = try keyStores
        try requireKnownVault(at: stores.home)
        let vault = try await Vault.open(directory: stores.home, choose: stores.provider)
        try await arguments.shelf().noteFolder(of: vault)
        if !fromAnyFolder, !arguments.has(Options.vault), try arguments.givenHome() == nil,
            let folder = try await vault.otherFolder(around: ".")
        {
            throw UsageError(
                "You are in \(folder.printable), which is not the folder of the vault in \(stores.home.path.printable). "
                    + "Nothing was done. Say which vault you mean with --vault NAME or --home DIR, or leave this folder."
            )
        }
        try stores.rememberOptions()
        console.showProgress(of: vault)
        return vault
    }

    /// On a device that has vaults, a missing one is more likely a slip than a reason to make another.
    private func requireKnownVault(at home: URL) throws {
        guard !Vault.hasState(in: home), try arguments.givenHome() == nil else { return }
        let names: [String] = try arguments.shelf().entries().map(\.name)
        guard !names.isEmpty else { return }
        let name: String = console.vault ?? VaultShelf.defaultName
        var failure: Failure = Failure(VaultError(.noVault, "This device has no vault '\(name)'."))
        failure.advice = ["Give --vault with one of: \(names.joined(separator: ", "))"]
        throw failure
    }
}
