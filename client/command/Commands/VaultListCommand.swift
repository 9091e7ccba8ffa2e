import FoundationEssentials
import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapSupport

/// `vault list`.
struct VaultListCommand: Sendable {
    let arguments: Arguments
    let console: Console

    func run() async throws {
        let vaults: AllVaults = AllVaults(shelf: try arguments.shelf(), arguments: arguments, console: console)
        for entry in try vaults.shelf.entries() where !entry.isFolderKnown {
            _ = try? await vaults.shelf.openIfUnlocked(entry, choose: vaults.provider)
        }
        let entries: [VaultShelf.Entry] = try vaults.shelf.entries()
        let home: String = try arguments.home().path
        if entries.isEmpty, !console.wantsJSON {
            console.tell("This device has no vault yet. To create one: notewrap init")
        }
        try console.listing(
            .array(
                entries.map { entry in
                    [
                        "name": .string(entry.name), "folder": JSON(entry.folder?.path),
                        "home": .string(entry.directory.path), "current": .bool(entry.directory.path == home),
                        "watching": .bool(entry.isWatched),
                    ]
                }),
            Console.table(
                entries.map { entry in
                    [
                        (entry.directory.path == home ? "* " : "  ") + entry.name,
                        entry.folder?.path.printable ?? (entry.isFolderKnown ? "no folder" : "folder unknown"),
                        entry.isWatched ? "watched" : "not watched",
                    ]
                }))
    }
}
