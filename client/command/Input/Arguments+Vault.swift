import FoundationEssentials
import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapSystem

/// Which of the device's vaults a command is for.
extension Arguments {
    /// Not an option that a user can give: it keeps the name that `settlingVault` came to.
    private static let settledVault: Option = Option("settled vault", "NAME", summary: "")

    /// The state directory: the one that was given, else the named vault's, else that of the vault whose folder the
    /// user stands in, else the default vault's.
    func home() throws -> URL { try givenHome() ?? shelf().directory(named: vaultName() ?? VaultShelf.defaultName) }

    /// What `--home` or `NOTEWRAP_HOME` says.
    func givenHome() throws -> URL? {
        try values[Options.home.name].map(URL.init(argument:))
            ?? environmentValue("NOTEWRAP_HOME").map { URL(filePath: resolvedPath($0)) }
    }

    /// Makes the choice once, because the command may go on to move the folder that it was made by.
    func settlingVault(of command: Command<Commands.Action>, console: inout Console) throws -> Arguments {
        guard command.name != "sync" || !has(SyncAllCommand.all) else { return self }
        guard let name = vaultName() else {
            if has(Options.vault) { console.warn("--vault is not used, because --home or NOTEWRAP_HOME comes first.") }
            return self
        }
        _ = try shelf().directory(named: name)
        console.vault = name
        var settled: Arguments = self
        settled.set(Self.settledVault, name)
        return settled
    }

    /// Nil if a home was given, or if nothing points away from the default.
    private func vaultName() -> String? {
        guard !has(Options.home), environmentValue("NOTEWRAP_HOME") == nil else { return nil }
        if let name = self[Self.settledVault] ?? self[Options.vault] { return name.lowercased() }
        let here: String? = (try? VaultShelf().entry(around: URL(filePath: resolvedPath("."))))?.name
        return here == VaultShelf.defaultName ? nil : here
    }

    func shelf() throws -> VaultShelf {
        if let shelf = try? VaultShelf() { return shelf }
        guard let home = try givenHome() else {
            throw UsageError("HOME is not set, so name the state directory with --home DIR.")
        }
        return VaultShelf(only: home)
    }
}
