import Foundation
import NotewrapTestSupport
import Testing

struct StatusTests {
    private func expect(_ device: Device, isSafe: Bool, saying words: String...) throws {
        let text = try device.run("status").checked().text
        #expect(text.hasPrefix(isSafe ? "Your notes are safe." : "Not everything is safe."), "\(text)")
        #expect(words.allSatisfy(text.contains), "\(text)")
        let json = try device.json("status")
        #expect(json["safe"].bool == isSafe && json["risks"].items.isEmpty == isSafe)
    }

    @Test func statusSaysWhatIsAtRiskAndWhatToDo() throws {
        let world = try World()
        let (a, b) = try world.pair(["n.md": "one\n"])
        try expect(a, isSafe: true, saying: "unprotected file", "notewrap key move-store")
        try a.write("n.md", "two\n")
        try expect(a, isSafe: false, saying: "1 note has changes that are only on this device", "To do: notewrap sync")

        try b.write("n.md", "three\n")
        for device in [b, a] { try device.sync() }
        try expect(a, isSafe: true, saying: "could not be merged", "notewrap conflicts")

        try FileManager.default.moveItem(atPath: a.folder, toPath: a.folder + ".away")
        try expect(a, isSafe: false, saying: "not mounted")
        try FileManager.default.moveItem(atPath: a.folder + ".away", toPath: a.folder)

        try a.json(["device", "revoke", a.json("device", "list").id(where: "name", is: "b")] + world.byRecoveryCode)
        try b.fails(["sync"], 3, "revoked")
        try b.put("late.md", "late")
        try expect(b, isSafe: false, saying: "removed from the vault", "join --replace-state", "notewrap backup")

        let password = try a.json("credential", "list").id(where: "kind", is: "password")
        try a.json(["credential", "remove", password] + world.byRecoveryCode)
        try expect(a, isSafe: false, saying: "Only one credential", "credential add recovery-code")
    }

    @Test func statusRemembersThatTheRelayHasLostTheVault() throws {
        let a = try World().create(files: ["n.md": "one\n"])
        try a.world.relay.wipe()
        try a.fails(["sync"], 4, "relay_forgot")
        try expect(a, isSafe: false, saying: "lost the vault", "notewrap repair")
        try a.json("repair")
        try expect(a, isSafe: true)
    }
}
