import Foundation
import NotewrapSQLite
import NotewrapTestSupport
import Testing

@Suite(.serialized) struct StorageRotationTests {
    @Test(arguments: [["rotate-storage"], ["move-store", "file"]])
    func changeKilledAtRandomEndsWithEveryNoteAndOneKey(command: [String]) throws {
        let setting = try KeyStoreSetting()
        let device = setting.device
        for number in 0..<400 { try device.write("notes/\(number).md", "note \(number)\n") }
        try setting.create("file")
        try device.json("folder", "detach")
        try device.put("unsent.md", "only here\n")
        let whole = try ContinuousClock().measure { try device.json(["key"] + command) }
        for _ in 0..<20 {
            let run = try device.start(["key"] + command)
            Thread.sleep(forTimeInterval: .random(in: 0...whole / .seconds(1)))
            run.stop(SIGKILL)
            #expect(try device.run("cat", "unsent.md").checked().text == "only here\n")
        }
        let id = try #require(device.json(["key"] + command)["keyId"].int)
        #expect(try setting.keyIDs() == [id])
        #expect(try setting.database().all("SELECT DISTINCT key_id FROM records") { $0.int(0) } == [id])

        let copy = setting.world.device("copy")
        try device.json("folder", "set", copy.folder)
        try device.sync()
        #expect(copy.files == device.files.merging(["unsent.md": "only here\n"]) { $1 })
    }

    @Test(.needsGnomeKeyring, .needsSoftwareTPM, .needsSoftwareKey) func keyMovesThroughEveryStore() throws {
        let setting = try KeyStoreSetting("secret-service", "tpm", "passkey")
        try setting.create("file")
        var previous = "file"
        for (id, store) in zip(2..., ["secret-service", "tpm", "passphrase", "passkey", "file"]) {
            let moved = try setting.device.json(
                ["key", "move-store", store] + setting.presence(previous) + setting.presence(store))
            #expect(moved["keyStore"].string == store)
            #expect(try setting.keyIDs() == [id])
            try setting.expectReadable(options: setting.presence(store))
            previous = store
        }
        #expect(try setting.keyring?.items() == [])
    }

    @Test func moveChangesThePassphraseOrNothing() throws {
        let setting = try KeyStoreSetting()
        let (old, scratch) = (setting.presence("passphrase"), setting.world.scratch)
        try setting.create("passphrase")
        let move = ["key", "move-store", "passphrase"] + old + ["--new-passphrase-file"]
        try setting.device.fails(move + [scratch.write("new", "weak")], 2, "invalid_input")
        #expect(try setting.device.json(["status"] + old)["warnings"].items.isEmpty)
        try setting.device.json(move + [scratch.write("new", "copper lantern rarely sneezes")])
        try setting.expectRefusal(saying: "passphrase is wrong", options: old)
        try setting.expectReadable(options: ["--passphrase-file", scratch["new"]])
    }

    @Test func watchFollowsRotationsAndMovesThatRace() throws {
        let setting = try KeyStoreSetting()
        let device = setting.device
        try setting.create("file")
        let watch = try device.start(["sync", "--watch"])
        try eventually("the watch has started") { watch.errors.contains("Watching") }
        let commands = [["key", "rotate-storage"], ["key", "move-store", "file"], ["status"]]
        for run in try (commands + commands).map({ try device.start($0) }) { try run.wait().checked() }
        #expect(try setting.keyIDs() == [5])

        let other = try setting.world.join("b", with: setting.world.byPassword)
        try other.put("later.md", "x\n")
        try other.sync()
        try eventually("the note arrives") { device.read("later.md") != nil || !watch.isRunning }
        #expect(watch.stop() == 0, "\(watch.errors)")
        try device.json("verify")
    }
}
