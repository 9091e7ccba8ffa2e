import Foundation
import Notewrap
import NotewrapTestSupport
import Testing

/// The command, on the directory of an app's vault that has no relay yet.
struct LocalVaultCommandTests {
    @Test func itWorksOnTheNotesAndSaysThatTheyAreOnlyHere() async throws {
        let world = try World()
        let a = world.device("a")
        let vault = try await local(a)
        try a.put("n.md", "one\n")
        try a.json("folder", "set", a.folder)
        try a.write("file.md", "two\n")
        for command in [["sync"], ["verify"], ["credential", "add", "recovery-code"], ["key", "rotate"], ["repair"]] {
            try a.fails(command, 2, "not_connected")
        }
        #expect(try await vault.list().map(\.path) == ["file.md", "n.md"])
        let status = try a.json("status")
        #expect([status["connected"].bool, status["safe"].bool] == [false, false])
        #expect(status["risks"].items.map { $0["problem"].string } == ["This vault is only on this device."])
        #expect(try a.fails(["logout"], 1, "unsent_changes").contains("notewrap folder set"))

        let url = try #require(URL(string: world.relay.url))
        _ = try await vault.createAccount(relay: url, account: "ada", credential: .recoveryCode(RecoveryCode()))
        #expect(try a.sync()["uploaded"].int == 2)
        #expect(try a.json("status")["safe"].bool == true)
    }

    @Test func restoreUndoesAnAccidentInTheFolder() async throws {
        let world = try World()
        let a = world.device("a")
        _ = try await local(a)
        let files = ["gone.md": "one\n", "emptied.md": "two\n"]
        for (path, text) in files { try a.write(path, text) }
        try a.json("folder", "set", a.folder)
        try a.shell("rm gone.md; : > emptied.md")
        try a.fails(["sync"], 5, "mass_deletion")
        #expect(try a.json("status")["notes"].int == 2)
        try a.json("restore", "--all")
        #expect(a.files == files)
    }

    private func local(_ device: Device) async throws -> Vault {
        let home = URL(filePath: device.home)
        return try await Vault.createLocal(directory: home, keyProvider: FileKeyProvider(directory: home))
    }
}
