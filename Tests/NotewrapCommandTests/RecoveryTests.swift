import Foundation
import NotewrapTestSupport
import Testing

/// Races, lost relays and backups that come back.
struct RecoveryTests {
    @Test func twoInitsAtOnceMakeOneVault() throws {
        let world = try World()
        let results = try ["a", "b"].map { world.device($0) }.map {
            try $0.start($0.enrolment("init") + world.byPassword)
        }.map { try $0.wait() }
        #expect(results.map(\.status).sorted() == [0, 2])
        #expect(results.contains { $0.errors.contains("notewrap join") })
    }

    @Test func wipedRelayIsFilledAgain() throws {
        let world = try World()
        let (a, b) = try world.pair(["n.md": "1"])
        try a.shell("head -c 2000000 /dev/urandom > large; echo 2 > n.md; notewrap sync")
        try a.json(["key", "rotate"] + world.byRecoveryCode)
        try world.relay.wipe()
        #expect(try a.fails(["sync"], 4, "relay_forgot").contains("notewrap repair"))
        #expect(try a.json("repair")["repair"].string == "refilled")
        try b.sync()
        #expect(try b.mirrors(a) && world.join("c", with: world.byPassword).mirrors(a))
        #expect(try b.json("history", "n.md").items.count == 2)
    }

    @Test func relayFromABackupGetsTheNoteAndTheRevocationBack() throws {
        let world = try World()
        let (a, b) = try world.pair()
        let restore = try world.relay.backUp()
        try a.shell("echo new > n.md; notewrap sync")
        try a.json(["device", "revoke", a.json("device", "list").id(where: "name", is: "b")] + world.byRecoveryCode)
        try restore()
        #expect(try a.run("sync").checked().errors.contains("restore from a backup"))
        try b.fails(["sync"], 3, "revoked")
        #expect(try world.join("c").files == ["n.md": "new\n"])
    }

    @Test func forkStopsSyncUntilRepairMergesIt() throws {
        let world = try World()
        let (a, b) = try world.pair(["n.md": "1\n2\n3\n"])
        let restore = try world.relay.backUp()
        try a.json(["key", "rotate"] + world.byRecoveryCode)
        try a.shell("sed -i s/1/one/ n.md; notewrap sync")
        try restore()
        try b.shell("sed -i s/3/three/ n.md; notewrap sync")
        try a.fails(["sync"], 4, "relay_forked")
        #expect(try a.fails(["repair"], 2, "usage").contains("--password-file") && a.read("n.md") == "one\n2\n3\n")
        try a.json(["repair"] + world.byPassword)
        try b.sync()
        #expect(b.files == ["n.md": "one\n2\nthree\n"])
    }

    @Test func vaultMovesToAnotherRelay() throws {
        let world = try World()
        let (a, b) = try world.pair(["n.md": "n"])
        try a.sync()
        let new = try RelayProcess(data: world.scratch["new-relay"], options: [])
        world.relay.stop()
        try a.fails(["repair", "--relay", new.url], 3, "invite_required")
        #expect(try a.json("status")["relay"].string == world.relay.url)
        let invite = try Subprocess.run([Subprocess.product("notewrap-relay"), "invite", "--data", new.data]).text
        try a.json("repair", "--relay", new.url, "--invite", invite)
        try b.write("moved.md", "m")
        try b.json("repair", "--relay", new.url)
        try a.sync()
        #expect(a.files == ["n.md": "n", "moved.md": "m"])
    }

    @Test(arguments: ["\"$NOTEWRAP_HOME\"", "../a", "\"$NOTEWRAP_HOME\" ../a"])
    func stateOrFolderFromAnOldBackupCatchesUp(_ restored: String) throws {
        let (a, b) = try World().pair(["n.md": "1\n", "gone.md": "g", "theirs.md": "1\n"])
        try a.put("draft.md", "first draft")
        try a.shell("tar -Pcf ../backup.tar \(restored)")
        try a.put("draft.md", "second draft")
        try b.shell("echo 2 > theirs.md; notewrap sync")
        try a.shell("echo 2 > n.md; rm gone.md; echo new > new.md; notewrap sync; echo 3 > n.md; notewrap sync")
        try b.shell("notewrap sync; echo 3 > theirs.md; notewrap sync")
        let wanted = b.files
        try a.shell("cd ..; mkdir c; cd c; rm -r \(restored); tar -Pxf ../backup.tar")
        for device in [a, b] { #expect(try device.sync()["uploaded"].int == 0) }
        #expect(a.files == wanted && b.files == wanted)
    }
}
