import Foundation
import NotewrapTestSupport
import Testing

/// A relay and two devices of the first release are upgraded one at a time, with edits under way.
@Suite(.needsFirstRelease) struct UpgradeTests {
    /// Long enough to need a blob, and for its edits to travel as differences.
    private static let lines = (1...6000).map { "Line \($0) is about \($0 * 7919 % 10_007) and then some.\n" }

    let world: World
    let a: Device
    let b: Device

    init() throws {
        world = try World(relayProgram: FirstRelease.relay)
        a = world.device("a")
        b = world.device("b")
        try a.write("long.md", Self.lines.joined())
        try a.write("short.md", "one\ntwo\nthree\nfour\nfive\n")
        try Self.attach("first.bin", size: 1_500_000, on: a)
        try a.old.json(a.enrolment("init") + world.byPassword)
        try b.old.json(b.enrolment("join") + world.byPassword)
    }

    /// Writes noise, and keeps a copy outside the folder.
    private static func attach(_ name: String, size: Int, on device: Device) throws {
        try device.shell("mkdir -p ../originals; head -c \(size) /dev/urandom | tee ../originals/\(name) > \(name)")
    }

    /// Changes one line of the long text, and adds an attachment.
    private func work(on device: Device, line: Int, size: Int = 100_000) throws {
        try device.shell("sed -i 's/^Line \(line) /Edited \(line) /' long.md")
        try Self.attach("\(line).bin", size: size, on: device)
    }

    /// Both devices and a new one have every edit once, no conflict, and the history from before.
    ///
    /// - Parameter isRefilled: The relay has lost attachments of version 1, so a new device cannot judge their entries.
    private func expectNothingLost(
        lines edited: [Int], isRefilled: Bool = false, sourceLocation: SourceLocation = #_sourceLocation
    ) throws {
        for device in [a, b, a] { try device.sync(sourceLocation: sourceLocation) }
        var expected = Self.lines
        for line in edited { expected[line - 1] = expected[line - 1].replacing("Line", with: "Edited") }
        let attachments = edited.map { "\($0).bin" } + ["first.bin"]
        for device in [a, b, try world.join("new", with: world.byPassword)] {
            #expect(
                Set(device.files.keys) == Set(attachments + ["long.md", "short.md"]), sourceLocation: sourceLocation)
            #expect(device.read("long.md") == expected.joined(), sourceLocation: sourceLocation)
            for name in attachments {
                #expect(device.bytes(name) == world.scratch.bytes("originals/" + name), sourceLocation: sourceLocation)
            }
            let history = try device.run("history", "long.md")
            try device.json("verify", sourceLocation: sourceLocation)
            guard !isRefilled || [a.home, b.home].contains(device.home) else {
                #expect(history.errors.contains("The relay lacks part of revisions"), "\(history.errors)")
                continue
            }
            let oldest = try #require(device.json("history", "long.md").items.last?["revision"].int)
            #expect(
                try device.run("cat", "long.md", "--revision", "\(oldest)").text == Self.lines.joined(),
                sourceLocation: sourceLocation)
        }
    }

    @Test func relayFirstThenEachDevice() throws {
        try work(on: a, line: 10)
        try world.relay.upgrade()
        try a.old.sync()
        try work(on: b, line: 1000)
        try b.old.sync()

        // One change waits in the old outbox, and another in the folder.
        try work(on: a, line: 2000, size: 1_200_000)
        try a.old.shell("sed s/one/ONE/ short.md | notewrap put short.md")
        try work(on: a, line: 2500)
        try a.sync()

        try work(on: b, line: 3000, size: 1_200_000)
        try b.shell("sed -i s/five/FIVE/ short.md")
        let before = b.files
        #expect(try b.old.fails(["sync"], 1, "newer_format").contains("Upgrade"))
        #expect(b.files == before)
        try work(on: a, line: 4000)
        try a.sync()
        try work(on: b, line: 5000)

        try expectNothingLost(lines: [10, 1000, 2000, 2500, 3000, 4000, 5000])
        #expect(a.read("short.md") == "ONE\ntwo\nthree\nfour\nFIVE\n")
    }

    /// A push of a large file asks for the quota first, by a route that the old relay lacks.
    @Test(arguments: [100, 3_000_000]) func deviceFirstWaitsForTheRelayAndStillReceives(size: Int) throws {
        try work(on: b, line: 10)
        try b.old.sync()
        try work(on: a, line: 1000, size: size)
        #expect(try a.fails(["sync"], 1, "newer_format").contains("The relay is older"))
        #expect(a.bytes("10.bin") == b.bytes("10.bin"))
        #expect(try a.json("status")["pending"].int == 2)

        try work(on: b, line: 2000)
        try b.old.sync()
        try world.relay.upgrade()
        try expectNothingLost(lines: [10, 1000, 2000])
    }

    @Test func deviceThatOnlyReadsLeavesTheVaultToOldOnes() throws {
        try world.relay.upgrade()
        for line in [10, 1000] {
            try work(on: b, line: line)
            try b.old.sync()
            try a.sync()
        }
        #expect(try a.mirrors(b))
    }

    @Test func entryWhoseAnswerWasLostIsRecognisedAfterTheUpgrade() throws {
        // The proxy keeps an answer back only while this file is absent, and then creates it.
        let sign = try world.scratch.write("held", "")
        let proxy = try Impostor("hold", "\(world.relay.port)", "log/append", sign)
        try a.old.json("repair", "--relay", proxy.url)
        try FileManager.default.removeItem(atPath: sign)
        try work(on: a, line: 10)
        try a.shell("sed -i s/three/3/ short.md")
        let sync = try a.old.start(["sync"])
        try eventually("the answer is held") { access(sign, F_OK) == 0 }
        sync.stop(SIGKILL)

        // If the entry were taken for another writer's, this would clash with it.
        try a.shell("sed -i s/3/drei/ short.md")
        try work(on: a, line: 1000)
        try world.relay.upgrade()
        try expectNothingLost(lines: [10, 1000])
        #expect(b.read("short.md") == "one\ntwo\ndrei\nfour\nfive\n")
        withExtendedLifetime(proxy) {}
    }

    @Test func entriesOfBothVersionsRefillARelay() throws {
        try world.relay.upgrade()
        let restore = try world.relay.backUp()
        try work(on: a, line: 10)
        try a.old.sync()
        try work(on: a, line: 1000)
        try a.sync()
        try restore()
        try a.sync()
        try world.relay.wipe()
        #expect(try a.json(["repair"] + world.byPassword)["repair"].string == "refilled")
        try expectNothingLost(lines: [10, 1000], isRefilled: true)
    }

    @Test(arguments: [true, false]) func branchesOfTwoVersionsMerge(relayHasTheOld: Bool) throws {
        try world.relay.upgrade()
        let restore = try world.relay.backUp()
        try work(on: a, line: 10)
        try work(on: b, line: 1000)
        let (lost, kept) = relayHasTheOld ? (a, b.old) : (b.old, a)
        try lost.sync()
        try restore()
        try kept.sync()
        let repairing = relayHasTheOld ? a : b
        try repairing.fails(["sync"], 4, "relay_forked")
        #expect(try repairing.json("repair")["repair"].string == "merged")
        try expectNothingLost(lines: [10, 1000])
    }

    @Test func oldProgramsRefuseWhatNewOnesStoredAndLeaveIt() throws {
        try world.relay.upgrade()
        let scratch = world.scratch
        try a.json("backup", scratch["device.backup"])
        try Subprocess.run([world.relay.program, "backup", scratch["relay.backup"], "--data", world.relay.data])
            .checked()
        let before = scratch.bytes("a-home/vault.db")
        try a.old.fails(["sync"], 1, "newer_format")
        #expect(scratch.bytes("a-home/vault.db") == before)
        for backup in ["device.backup", "relay.backup"] {
            try b.old.fails(["extract", scratch[backup], scratch["out"]] + world.byPassword, 1, "newer_format")
        }
        world.relay.stop()
        let commands = [
            ["restore", scratch["relay.backup"], "--data", scratch["restored"]],
            ["serve", "--data", world.relay.data, "--listen", "127.0.0.1:0"],
        ]
        for command in commands {
            let result = try Subprocess.run([FirstRelease.relay] + command)
            #expect(result.status != 0)
            #expect(result.errors.contains("newer"), "\(result.errors)")
        }
    }
}
