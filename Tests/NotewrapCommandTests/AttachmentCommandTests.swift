import Foundation
import NotewrapTestSupport
import Testing

/// Attachments through the real programs, on real disks.
struct AttachmentCommandTests {
    let world: World
    let a: Device
    let b: Device
    let film = noise(20_000_000, seed: 1)

    init() throws {
        world = try World()
        (a, b) = try world.pair(["note.md": "one\n"])
        try a.write("d/film.mkv", bytes: film)
        try syncEach(a, b)
    }

    private func stateSize(of device: Device) throws -> Int {
        try #require(Int(device.shell("du -sb '\(device.home)' | cut -f1").trimmingCharacters(in: .newlines)))
    }

    @Test func fileIsTheOnlyCopyAndReadsOffline() throws {
        #expect(try b.shell("ls -A") == ".notewrap\nd\nnote.md\n")
        #expect(try b.modes("d/film.mkv") == b.modes("note.md"))
        #expect(try max(stateSize(of: a), stateSize(of: b)) < film.count / 10)
        world.relay.stop()
        #expect(try b.run("cat", "d/film.mkv").output == film)
        #expect(try b.json("ls").items.allSatisfy { $0["local"].bool == true })
    }

    @Test func whatPutStoredLeavesTheStateOnceItIsSent() throws {
        try a.json("put", "copy.bin", world.scratch.write("copy", noise(20_000_000, seed: 2)))
        try a.sync()
        #expect(try stateSize(of: a) < film.count / 4)
        world.relay.stop()
        #expect(try a.run("cat", "copy.bin").output == noise(20_000_000, seed: 2))
    }

    @Test func oldVersionNeedsTheRelayAndSaysSo() throws {
        let revision = try "\(#require(a.json("status")["revision"].int))"
        try a.write("d/film.mkv", bytes: [0, 1])
        try a.sync()
        try world.relay.whileStopped {
            let result = try a.run("cat", "d/film.mkv", "--revision", revision)
            #expect(result.status == 6 && result.output.isEmpty && result.errors.contains("is not on this device"))
        }
        #expect(try a.run("cat", "d/film.mkv", "--revision", revision).output == film)
    }

    @Test(arguments: [false, true]) func restoreBringsTheFileBackOrNamesIt(isOffline: Bool) throws {
        try a.shell("rm d/film.mkv")
        try a.sync()
        if isOffline {
            let result = try world.relay.whileStopped { try a.run("restore", "d/film.mkv") }
            #expect(result.status == 6 && result.errors.contains("d/film.mkv"))
            try a.sync()
        } else {
            try a.json("restore", "d/film.mkv")
        }
        #expect(a.bytes("d/film.mkv") == film)
    }

    @Test func backupSealsTheFileAfreshWithNoRelay() throws {
        world.relay.stop()
        try b.json("backup", world.scratch["notes.backup"])
        try b.json(["extract", world.scratch["notes.backup"], world.scratch["out"]] + world.byRecoveryCode)
        #expect(world.scratch.bytes("out/d/film.mkv") == film)
    }

    @Test func backupFetchesWhatIsLackingOrNamesItAndSparesTheEarlierOne() throws {
        try b.json("folder", "detach")
        let (whole, partial) = (world.scratch["whole.backup"], world.scratch["partial.backup"])
        try b.json("backup", whole)
        #expect(try b.json("ls").items.contains { $0["local"].bool == false })
        world.relay.stop()
        for file in [whole, partial] {
            let result = try b.run("backup", file)
            #expect(result.status == 1 && result.errors.contains("d/film.mkv"))
        }
        try b.json(["extract", whole, world.scratch["out"]] + world.byRecoveryCode)
        #expect(world.scratch.bytes("out/d/film.mkv") == film)
        let result = try b.run(["extract", partial, world.scratch["part"]] + world.byRecoveryCode)
        #expect(result.status == 1 && (result.text + result.errors).contains("lost: d/film.mkv"))
        #expect(world.scratch.text("part/note.md") == "one\n")
    }

    @Test func detachingKeepsAnUnsentAttachmentAndTheNextSyncFetchesTheRest() throws {
        try b.write("unsent.bin", bytes: [0, 1, 2])
        try b.json("ls")
        try b.json("folder", "detach")
        try b.shell("rm -r d unsent.bin")
        try syncEach(b, a)
        world.relay.stop()
        #expect(try a.bytes("unsent.bin") == [0, 1, 2] && b.run("cat", "d/film.mkv").output == film)
    }

    @Test func downloadGetsTheAccessThatItsFolderPassesOn() throws {
        try b.shell("chgrp $(id -G | tr ' ' '\\n' | tail -1) d; chmod g+s d; chmod 600 d/film.mkv")
        try a.write("d/film.mkv", bytes: film + [1])
        try a.write("d/new.bin", bytes: [0, 1])
        try syncEach(a, b)
        #expect(try b.modes("d/film.mkv") == ["600"] && b.bytes("d/film.mkv") == film + [1])
        #expect(try b.shell("stat -c %g d/new.bin") == b.shell("stat -c %g d"))
    }

    @Test func relaysBackupGivesAttachmentsAndDifferencesBack() throws {
        var text = (0..<2000).map { "line \($0)\n" }.joined()
        for number in 0..<3 {
            text += "more \(number)\n"
            try a.write("long.md", text)
            try a.sync()
        }
        let file = world.scratch["relay.backup"]
        #expect(
            try Subprocess.run([Subprocess.product("notewrap-relay"), "backup", file, "--data", world.relay.data])
                .status == 0)
        try a.json(["extract", file, world.scratch["out"]] + world.byRecoveryCode)
        #expect(world.scratch.bytes("out/d/film.mkv") == film && world.scratch.text("out/long.md") == text)
    }
}
