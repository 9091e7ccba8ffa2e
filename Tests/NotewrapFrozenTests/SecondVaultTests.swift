import NotewrapTestSupport
import Testing

/// What format 2 added opens, in each release that has it.
struct SecondVaultTests {
    static let releases = Array(Fixture.releases.dropFirst())

    private func expectWhole(_ name: String, in fixture: Fixture, sourceLocation: SourceLocation = #_sourceLocation)
        throws
    {
        try Subprocess.run(["diff", "-r", "-x", ".notewrap", fixture[name], fixture["synced"]])
            .checked(sourceLocation: sourceLocation)
        let modes = try Subprocess.run(["stat", "-c", "%a", fixture[name + "/diary"], fixture[name + "/key"]])
        #expect(modes.text == "700\n600\n", sourceLocation: sourceLocation)
    }

    @Test(arguments: releases) func historyOpensOffline(release: String) async throws {
        let fixture = try Fixture(release, vault: "second")
        let a = try await fixture.deviceWithItsFolder("a")
        fixture.world.relay.stop()
        func revisions(of path: String) throws -> [String] {
            try a.json("history", path).items.map { "\($0["revision"].int ?? 0)" }
        }
        let lengths = try revisions(of: "long.md").map {
            try a.run("cat", "long.md", "--revision", $0).text.split(separator: "\n").count
        }
        #expect(lengths == [3003, 3002, 3001, 3000])
        let repair = try #require(revisions(of: "brief.md").first)
        #expect(try a.run("cat", "brief.md", "--revision", repair, "--parent", "1").text == "1\n")
        #expect(try a.run("cat", "large.bin").output == fixture.bytes("synced/large.bin"))
    }

    @Test(arguments: releases) func eachDeviceGoesOnAsItWas(release: String) async throws {
        let fixture = try Fixture(release, vault: "second")
        let world = fixture.world
        let reader = try await fixture.deviceWithItsFolder("reader")
        let picky = try await fixture.deviceWithItsFolder("picky")
        for device in [reader, picky] { try device.json("repair", "--relay", world.relay.url) }
        try reader.fails(["put", "new.md"], 3, "read_only")
        #expect(reader.read("short.md") == "short\nmore\nmine\n")
        #expect(picky.bytes("large.bin") == nil)
        try picky.json("folder", "include", "*.bin")
        try expectWhole("picky", in: fixture)
        try world.join("new", with: world.byPassword).json("verify")
        try expectWhole("new", in: fixture)
    }

    @Test(arguments: releases) func bothBackupsOpen(release: String) throws {
        let fixture = try Fixture(release, vault: "second")
        for backup in ["device.backup", "relay.backup"] {
            try fixture.world.device("none")
                .json(["extract", fixture[backup], fixture[backup + "-notes"]] + fixture.world.byPassword)
            try expectWhole(backup + "-notes", in: fixture)
        }
    }
}
