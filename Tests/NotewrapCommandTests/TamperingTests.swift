import Foundation
import NotewrapSQLite
import NotewrapSupport
import NotewrapTestSupport
import Testing

struct TamperingTests {
    /// Flips one bit in each chosen value of the relay's database. Doing it again puts them back.
    private func flip(_ column: String, in table: String, where condition: String, of world: World) throws {
        try world.relay.whileStopped {
            guard table != "blobs/" else { return try flipBlobFiles(of: world) }
            let database = try Database(path: world.relay.data + "/relay.db", create: false)
            let values = try database.all("SELECT \(column) FROM \(table) WHERE \(condition)") { $0.bytes(0) }
            try #require(!values.isEmpty)
            for value in values {
                var flipped = value
                flipped[value.count - 10] ^= 1
                try database.run("UPDATE \(table) SET \(column) = ? WHERE \(column) = ?", flipped, value)
            }
        }
    }

    private func flipBlobFiles(of world: World) throws {
        let files = try Subprocess.run(["find", world.relay.data + "/blobs", "-mindepth", "2"]).checked().text
        try #require(!files.isEmpty)
        for file in files.split(separator: "\n").map({ URL(filePath: String($0)) }) {
            var bytes = try Data(contentsOf: file)
            bytes[bytes.count - 10] ^= 1
            try bytes.write(to: file)
        }
    }

    @Test(arguments: [
        ("header", "entries", "sequence = (SELECT max(sequence) FROM entries)"),
        ("body", "entries", "sequence = 5"),
        ("record", "slots", "1"), ("", "blobs/", ""),
    ])
    func flippedByteExitsFourAndChangesNoNote(column: String, table: String, condition: String) throws {
        let world = try World()
        let (a, b) = try world.pair(["n.md": "old"])
        try a.json(["key", "rotate"] + world.byRecoveryCode)
        try a.shell("echo new > n.md; head -c 400000 /dev/urandom | base64 > large; notewrap sync")
        try flip(column, in: table, where: condition, of: world)

        try b.fails(["sync"], 4, "relay_damaged")
        #expect(try b.files == ["n.md": "old"] && b.run("cat", "n.md").text == "old")
        let c = world.device("c")
        try c.fails(c.enrolment("join") + world.byRecoveryCode, 4, "relay_damaged")
        #expect(c.files.isEmpty)
        try a.fails(["verify"], 4, "relay_damaged")

        try flip(column, in: table, where: condition, of: world)
        try b.sync()
        #expect(try b.mirrors(a))
        try b.json("verify")
    }

    @Test func flippedByteInAnAttachmentExitsFourAndKeepsOnlyThatFileOut() throws {
        let world = try World()
        let (a, b) = try world.pair(["n.md": "old"])
        try a.shell("printf new > n.md; head -c 400000 /dev/urandom > large; notewrap sync")
        try world.relay.whileStopped { try flipBlobFiles(of: world) }

        try b.fails(["sync"], 4, "relay_damaged")
        #expect(b.files == ["n.md": "new"])
        try b.fails(["cat", "large"], 4, "relay_damaged")
        try a.fails(["verify"], 4, "relay_damaged")

        try world.relay.whileStopped { try flipBlobFiles(of: world) }
        try b.sync()
        #expect(try b.mirrors(a))
    }

    @Test func attachmentThatTheRelaysDiskHasAlteredIsKeptAndSentAgainOnceVerifyHasSeenIt() throws {
        let world = try World()
        let (a, b) = try world.pair(["n.md": "n"])
        try a.shell("head -c 2000000 /dev/urandom > large; notewrap sync")
        try world.relay.whileStopped { try flipBlobFiles(of: world) }

        try a.fails(["verify"], 4, "relay_damaged")
        #expect(try a.run("--json", "folder", "exclude", "large").json["kept"].items.count == 1)
        try a.json("folder", "include", "large")
        try a.json("repair")
        try b.sync()
        #expect(try b.mirrors(a) && b.shell("wc -c < large") == "2000000\n")
        try a.json("verify")
    }

    @Test(arguments: ["-delete", "-exec truncate -s 9 {} +"])
    func filesThatTheRelaysDiskHasLostAreKeptAndRepaired(_ loss: String) throws {
        let world = try World()
        let (a, b) = try world.pair(["n.md": "n"])
        try a.shell("head -c 2000000 /dev/urandom > large; head -c 400000 large | base64 > long.txt; notewrap sync")
        try a.shell("find '\(world.relay.data)/blobs' -mindepth 2 \(loss)")

        #expect(try a.run("--json", "folder", "exclude", "l*").json["kept"].items.count == 2)
        try a.json("folder", "include", "l*")
        try b.fails(["sync"], 4, "relay_damaged")
        try a.json("repair")
        try b.sync()
        #expect(try b.mirrors(a) && b.files.count == 3)
        try b.json("verify")
    }

    @Test func damagedOrNewerStateIsNamedAndLeftAlone() throws {
        let a = try World().create(files: ["n.md": "n"])
        try Database(path: a.home + "/vault.db", create: false).execute(
            "UPDATE records SET sealed = zeroblob(99) WHERE kind = 0")
        try a.fails(["ls"], 1, "state_damaged")
        try Database(path: a.home + "/vault.db", create: false).execute("PRAGMA user_version = 999")
        let before = FileManager.default.contents(atPath: a.home + "/vault.db")
        try a.fails(["sync"], 1, "newer_format")
        #expect(FileManager.default.contents(atPath: a.home + "/vault.db") == before && a.files == ["n.md": "n"])
    }
}
