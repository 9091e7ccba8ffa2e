import Foundation
import NotewrapTestSupport
import Testing

struct MemberTests {
    private func newPassword(_ world: World) throws -> String {
        try world.scratch.write("new", "seven violet tractors hum\n")
    }

    @Test func changedPasswordJoinsAndTheOldOneDoesNot() throws {
        let world = try World()
        let (a, b) = try world.pair(["n.md": "1\n"])
        try b.put("offline.md", "written under the old key")
        let weak = try world.scratch.write("weak", "aaaaaaaaaaaaaaa")
        #expect(
            try a.fails(["password", "change", "--new-password-file", weak] + world.byPassword, 2, "invalid_input")
                .contains("repeats"))
        try a.json(["password", "change", "--new-password-file", newPassword(world)] + world.byPassword)

        let said = try b.run("sync").checked().errors
        #expect(said.contains("was added") && said.contains("was removed"))
        #expect(try b.json("status")["epoch"].int == 2 && b.run("sync").errors.isEmpty)
        let c = world.device("c")
        #expect(try c.fails(c.enrolment("join") + world.byPassword, 3, "credential_refused").contains("removed"))
        try b.fails(["key", "rotate"] + world.byPassword, 3, "credential_refused")
        #expect(try world.join("c", with: ["--password-file", newPassword(world)]).mirrors(b))
        #expect(try world.join("d").mirrors(b))
    }

    @Test func recoveryCodeReplacesAForgottenPassword() throws {
        let world = try World()
        let a = try world.create()
        try a.json(["password", "change", "--new-password-file", newPassword(world)] + world.byRecoveryCode)
        #expect(try a.json("credential", "list").items.map { $0["kind"].string } == ["recovery-code", "password"])
        try a.json("credential", "test", "--password-file", newPassword(world))
        try a.fails(["credential", "test"] + world.byPassword, 3, "credential_refused")
    }

    @Test func ofSeveralPasswordsOnlyTheNamedOneIsReplaced() throws {
        let world = try World()
        let (a, code) = (try world.create(), try world.byRecoveryCode)
        let second = try world.scratch.write("second", "amber lantern crosses fjord\n")
        let bySecond = ["credential", "test", "--password-file", second, "--kdf", "pbkdf2"]
        let added = try a.json(
            ["credential", "add", "password", "--new-password-file", second, "--new-kdf", "pbkdf2"] + code)
        try a.json(bySecond)

        let change = try ["password", "change", "--new-password-file", newPassword(world)] + code
        #expect(try a.fails(change, 2, "invalid_input").contains("2 passwords"))
        let recoveryCode = try a.json("credential", "list").id(where: "kind", is: "recovery-code")
        try a.fails(change + ["--replace", recoveryCode], 2, "not_found")
        try a.json(change + ["--replace", try #require(added["id"].string)])
        try a.fails(bySecond, 3, "credential_refused")
        for kept in [world.passwordFile, try newPassword(world)] {
            try a.json("credential", "test", "--password-file", kept)
        }
    }

    @Test func credentialsAreAddedExportedAndRemovedButNeverTheLast() throws {
        let world = try World()
        let (a, b) = try world.pair()
        let first = try a.json("credential", "list")
        let (password, code) = (
            try first.id(where: "kind", is: "password"), try first.id(where: "kind", is: "recovery-code")
        )
        let added = try a.json(
            ["credential", "add", "recovery-code", "--label", "safe\u{1b}[2J"] + world.byRecoveryCode)
        let spare = [
            "--recovery-code-file", try world.scratch.write("spare", try #require(added["recoveryCode"].string)),
        ]
        #expect(added["addedBy"].string == code)
        #expect(try a.run("credential", "list").text.contains(#"safe\x1b[2J"#))
        #expect(try a.run("credential", "export", password).json["kdf"]["algorithm"].string == "argon2id")

        let enrolled = try a.json(["credential", "remove", code] + spare)["enrolled"].items
        #expect(enrolled.map { $0["name"].string ?? $0["kind"].string } == ["b", "recovery-code"])
        #expect(try a.run("credential", "export", password).json["hpkeEncHex"].string != nil)
        try a.json(["credential", "remove", password] + spare)
        try b.sync()
        #expect(try b.run("status").errors.contains("Only one credential"))
        try b.fails(["credential", "remove", try #require(added["id"].string)] + spare, 2, "invalid_input")
        try b.fails(["credential", "remove", "nonesuch"] + spare, 2, "not_found")
    }

    @Test func revokedDeviceIsShutOutAndItsChangesCanBeUndone() throws {
        let world = try World()
        let (a, b) = try world.pair(["n.md": "good"])
        try b.put("n.md", "vandalised")
        try b.sync()
        try a.json(["credential", "test"] + world.byRecoveryCode)
        let devices = try a.json("device", "list")
        #expect(devices.items.map { $0["current"].bool } == [true, false])
        let revoke = ["device", "revoke", try devices.id(where: "name", is: "b")]
        try a.fails(revoke, 2, "usage")
        let advice = try a.run(revoke + world.byRecoveryCode).checked().text
        #expect(advice.contains("edited n.md"))
        try a.shell(String(try #require(advice.firstMatch(of: /notewrap restore --all --revision \d+/)).0))
        try a.sync()
        #expect(a.files == ["n.md": "good"])
        try b.fails(["sync"], 3, "revoked")
        #expect(try b.json("status")["revoked"].bool == true && b.files == ["n.md": "vandalised"])
    }

    @Test func twoDevicesChangeTheKeyringAtOnce() throws {
        let world = try World()
        let (a, b) = try world.pair()
        let code = try world.byRecoveryCode
        let racing = try [
            a.start(["credential", "add", "recovery-code", "--label", "from a"] + code),
            b.start(["key", "rotate"] + code),
        ]
        for process in racing { try process.wait().checked() }
        for device in [a, b] {
            try device.sync()
            #expect(try device.json("status")["epoch"].int == 2 && device.json("credential", "list").items.count == 3)
        }
    }

    @Test func logoutRefusesUnsentEditsThenLeavesOnlyTheFolder() throws {
        let world = try World()
        let (a, b) = try world.pair(["n.md": "n"])
        try b.write("unsent.md", "u")
        try b.fails(["logout"], 1, "unsent_changes")
        try b.sync()
        try b.json("logout")
        #expect(!world.scratch.exists("b-home") && b.files == ["n.md": "n", "unsent.md": "u"])
        #expect(try a.run("sync").checked().errors.contains("has logged out"))
        #expect(try a.json("device", "list").items.map { $0["left"].bool } == [false, true])
        try a.json(["credential", "add", "recovery-code"] + world.byRecoveryCode)
        #expect(try a.json("device", "list").items.count == 1 && a.json("status")["epoch"].int == 2)

        world.relay.stop()
        try a.fails(["logout"], 6, "unreachable")
        #expect(try a.json("logout", "--force")["relayNotified"].bool == false && !world.scratch.exists("a-home"))
    }
}
