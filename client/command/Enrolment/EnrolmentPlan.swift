import FoundationEssentials
import Glibc
import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapProtocol
import NotewrapSupport
import NotewrapSystem

/// What `init` or `join` is to do. All that can be checked is, before the user is asked for a secret.
struct EnrolmentPlan: Sendable {
    let home: URL
    let shelf: VaultShelf
    let relay: URL
    let account: String
    let folder: URL?
    let connection: ConnectionOptions
    let deviceName: String?

    init(_ arguments: Arguments, isNewVault: Bool) throws {
        connection = try ConnectionOptions(arguments)
        relay = try connection.relayURL(arguments.required(Options.relay))
        let name = try arguments.required(Options.account)
        if let problem = Vault.problem(withAccountName: name) { throw UsageError(problem.description) }
        account = try AccountName(checking: name).text
        folder = try arguments.values[Options.folder.name].map(URL.init(argument:))
        home = try arguments.home()
        shelf = try arguments.shelf()
        deviceName = arguments[Options.deviceName]
        if let folder { try Self.check(folder, home: home, on: shelf, isNewVault: isNewVault) }
    }

    static func check(_ folder: URL, home: URL, on shelf: VaultShelf, isNewVault: Bool) throws {
        _ = try Vault.checkFolder(folder, home: home.path)
        try shelf.requireApart(folder, home: home)
        guard access(folder.path, W_OK) == 0 || errno == ENOENT else {
            throw UsageError("\(folder.path.printable) cannot be the folder: \(SystemError(errno, "").reason).")
        }
        if isNewVault { try Vault.requireUnclaimed(folder) }
    }
}
