import Foundation
import NotewrapTestSupport
import Testing

struct PruneCommandTests {
    @Test func pruneShowsItsCutAsksForConsentAndSparesOfflineEdits() throws {
        let (a, b) = try World().pair(["n.md": "1\n2\n3\n", "gone.md": "g"])
        try a.shell("sed -i s/1/one/ n.md; notewrap sync; rm gone.md; notewrap sync")
        try b.write("n.md", "1\n2\nthree\n")
        let credential = try a.world.byRecoveryCode

        #expect(try a.json(["prune", "--keep", "90d", "--yes"] + credential)["dropped"].int == 0)
        try a.fails(["prune", "--yes"] + credential, 2, "usage")
        try a.fails(["prune", "--keep", "soon", "--yes"] + credential, 2, "usage")
        try a.fails(["prune", "--keep", "0d"] + credential, 2, "usage")
        #expect(try a.json("prune", "--keep", "0d", "--dry-run")["dropped"].int == 3)
        #expect(try a.json("history").items.count == 3)

        try a.json(["prune", "--keep", "0d", "--yes"] + credential)
        #expect(try a.json("history").items.count == 1)
        try a.fails(["cat", "n.md", "--revision", "2"], 2, "not_found")
        let caughtUp = try b.run("sync").checked()
        #expect(!caughtUp.errors.contains("warning"))
        try a.sync()
        for device in [a, b, try a.world.join("c")] {
            #expect(device.files == ["n.md": "one\n2\nthree\n"])
            try device.json("verify")
        }
    }

    @Test(arguments: [("", Int32(1), 2), ("y", 0, 1)])
    func pruneAsksOnATerminal(answer: String, status: Int32, revisionsLeft: Int) throws {
        let a = try World().create(files: ["n.md": "1\n"])
        try a.shell("echo 2 > n.md; notewrap sync")
        let terminal = try a.onTerminal(["prune", "--keep", "0"] + a.world.byRecoveryCode)
        try terminal.answer("for good? [y/N] ", answer)
        try terminal.finish(status: status)
        #expect(try a.json("history").items.count == revisionsLeft)
    }

    @Test func pruneMakesRoomInAFullAccountAndShrinksTheRelaysData() throws {
        let world = try World(relayOptions: ["--open-signup", "--quota", "5MB"])
        let a = try world.create()
        try a.shell(
            """
            for n in 1 2 3 4 5 6 7 8; do head -c 100000 /dev/urandom > $n.bin; done; notewrap sync
            for n in 1 2; do head -c 1900000 /dev/urandom > large.bin; notewrap sync; done
            rm 1.bin 2.bin 3.bin; notewrap sync; head -c 1000000 /dev/urandom > new.bin
            """)
        try a.fails(["sync"], 7, "quota_full")
        try a.json(["prune", "--keep", "0", "--yes"] + world.byRecoveryCode)
        #expect(try a.sync()["uploaded"].int == 1)
        let b = try world.join("b")
        try b.shell("diff -r -x .notewrap . \(a.folder)")
        try eventually("the relay has given the room back") {
            let usage = try Subprocess.run(["du", "-sb", world.relay.data]).text
            return Int(usage.prefix(while: \.isNumber)) ?? .max < 4_800_000
        }
    }
}
