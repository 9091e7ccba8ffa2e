import Foundation
import Notewrap
import NotewrapTestSupport
import Testing

struct ReadOnlyDeviceTests {
    let world: World
    let a: Device

    init() throws {
        world = try World()
        a = try world.create(files: ["n.md": "n\n"])
    }

    @Test func commandJoinsFollowsAndSaysWhatStays() throws {
        let reader = try world.join("reader", with: world.byRecoveryCode + ["--read-only"])
        #expect(try a.sync()["memberChanges"].items.count == 1)
        #expect(try a.json("device", "list").items.map { $0["readOnly"].bool } == [false, true])
        for command in [["put", "new.md"], ["rm", "n.md"], ["mv", "n.md", "m.md"]] {
            try reader.fails(command, 3, "read_only")
        }
        try reader.fails(["prune", "--keep", "0", "--yes"] + world.byRecoveryCode, 3, "read_only")

        try reader.write("n.md", "mine\n")
        #expect(try reader.json("sync", "--dry-run")["outgoing"].items.isEmpty)
        #expect(try reader.sync()["warnings"].items.first?.string?.contains("read-only") == true)
        let status = try reader.json("status")
        #expect(status["readOnly"].bool == true)
        #expect(status["safe"].bool == false)
        try reader.fails(["logout"], 1, "unsent_changes")

        try reader.json("restore", "n.md", "--revision", "\(status["revision"].int ?? 0)")
        #expect(try reader.mirrors(a))
        #expect(try reader.json("logout")["relayNotified"].bool == true)
    }

    @Test func libraryReadsAndRefusesWrites() async throws {
        let vault = try await Vault.join(
            relay: #require(URL(string: world.relay.url)), account: "ada",
            credential: .recoveryCode(RecoveryCode(world.recoveryCode)),
            directory: URL(filePath: world.scratch["app"]), keyProvider: InMemoryKeyProvider(), readOnly: true)
        let note = try await vault.note(at: "n.md")
        let error = await #expect(throws: VaultError.self) {
            try await vault.write(Data("mine".utf8), to: note.path, basedOn: note.revision)
        }
        #expect(error?.code == .readOnly)
        #expect(try await vault.status().isReadOnly)
        #expect(try await vault.devices().map(\.isReadOnly) == [false, true])
    }
}
