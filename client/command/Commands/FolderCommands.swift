import FoundationEssentials
import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapSupport

/// `folder set` and `folder detach`.
struct FolderCommands: Sendable {
    let arguments: Arguments
    let console: Console
    let opener: VaultOpener

    func set() async throws {
        let vault = try await opener.open(fromAnyFolder: true)
        let folder = try URL(argument: arguments.operands[0])
        try await arguments.shelf().attachFolder(folder, to: vault)
        try console.tell(changed: await vault.refreshFolder())
        try console.result(["folder": .string(folder.path)], ["The notes are mirrored to \(folder.path.printable)."])
    }

    func detach() async throws {
        try await arguments.shelf().detachFolder(of: opener.open())
        try console.result(["folder": .null], ["No folder is mirrored now. Its files were left as they are."])
    }
}
