import Foundation
import NotewrapTestSupport
import Testing

/// The relay is restored from before an attachment, and a device that excludes it is the first to refill the log.
struct LostAttachmentTests {
    let world: World
    let a: Device
    let b: Device
    let film = noise(5_000_000, seed: 1)

    init() throws {
        world = try World()
        a = try world.create(files: ["n.md": "n\n"])
        b = try world.join("b", with: world.byPassword + ["--exclude", "media", "--exclude", "cold"])
        try a.json("folder", "exclude", "cold")
        let restore = try world.relay.backUp()
        try a.write("media/film", bytes: film)
        try syncEach(a, b)
        try restore()
        try b.fails(["sync"], 1, "incomplete")
    }

    @Test func deviceThatHasTheFileSendsItUnasked() throws {
        try b.fails(["sync"], 1, "incomplete")
        #expect(try b.json("status")["safe"].bool == false)
        try syncEach(a, b)
        #expect(try b.run("cat", "media/film").output == film)
    }

    @Test(arguments: [true, false]) func moveIntoAnExcludedFolderKeepsTheOnlyCopy(isOwn: Bool) throws {
        try (isOwn ? a : b).json("mv", "media/film", "cold/film")
        if !isOwn { try b.fails(["sync"], 1, "incomplete") }
        try syncEach(a, b)
        #expect(try a.bytes("cold/film") == film && b.run("cat", "cold/film").output == film)
        try a.json("folder", "exclude", "cold")
        #expect(a.files == ["n.md": "n\n"])
    }

    @Test func fullAccountIsNamedAsTheCause() throws {
        let quota = [world.relay.program, "account", "quota", "ada"]
        try Subprocess.run(quota + ["1MB", "--data", world.relay.data]).checked()
        let result = try a.run("sync")
        #expect(result.status == 1 && result.errors.contains("media/film") && result.errors.contains("account is full"))
        try Subprocess.run(quota + ["1GB", "--data", world.relay.data]).checked()
        try syncEach(a, b)
        #expect(try b.run("cat", "media/film").output == film)
    }

    @Test func putFromABackupMendsIt() throws {
        try b.json("put", "media/film", world.scratch.write("saved", film))
        try b.sync()
        #expect(try world.join("c", with: world.byPassword).bytes("media/film") == film)
    }

    @Test func watcherGoesOnAndGetsItOnceItIsSupplied() throws {
        let c = world.device("c")
        try c.fails(c.enrolment("join") + world.byPassword, 4, "relay_damaged")
        let watcher = try c.start(["sync", "--watch"])
        try b.write("later.md", "later")
        try b.fails(["sync"], 1, "incomplete")
        try eventually("the text has arrived") { c.read("later.md") == "later" }
        try a.sync()
        try eventually("the attachment has arrived") { c.bytes("media/film") == film }
        watcher.stop(SIGTERM)
    }

    @Test func restoreOfALostVersionReachesNoOtherDevice() throws {
        let revision = try "\(#require(a.json("status")["revision"].int))"
        try a.write("media/film", bytes: [0, 1])
        try a.sync()
        try a.fails(["restore", "media/film", "--revision", revision], 4, "relay_damaged")
        #expect(try a.run("sync").errors.contains("media/film was not sent"))
        try syncEach(a, b)
        #expect(try a.bytes("media/film") == [0, 1] && b.run("cat", "media/film").output == [0, 1])
    }

    @Test func searchAndMoveSayWhatIsNotHere() throws {
        #expect(try b.run("search", "word").errors.contains("Not searched: 1 large file"))
        world.relay.stop()
        let result = try b.run("mv", "media/film", "film")
        #expect(result.status == 6 && result.errors.contains("wait for a sync"))
    }
}
