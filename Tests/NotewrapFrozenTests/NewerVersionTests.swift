import Foundation
import Notewrap
import NotewrapProtocol
import NotewrapSQLite
import NotewrapTestSupport
import Testing

/// What a later version wrote is named as such, and left as it is.
struct NewerVersionTests {
    let world: World
    let a: Device

    init() throws {
        world = try World()
        a = try world.create(files: ["n.md": "n"])
    }

    private func expectRefused(_ command: [String], leaving name: String) throws {
        let before = try #require(world.scratch.bytes(name))
        #expect(try a.fails(command, 1, "newer_format").lowercased().contains("upgrade"))
        #expect(world.scratch.bytes(name) == before && a.files == ["n.md": "n"])
    }

    @Test func keyFile() throws {
        try a.shell("sed -i '1s/keys 1/keys 2/' \"$NOTEWRAP_HOME\"/*.keys")
        let name = try #require(FileManager.default.contentsOfDirectory(atPath: a.home).first { $0.hasSuffix(".keys") })
        for command in [["sync"], ["key", "rotate-storage"]] { try expectRefused(command, leaving: "a-home/" + name) }
    }

    @Test func folderMarker() throws {
        try a.shell("sed -i 's/\"version\":1/\"version\":2/' .notewrap")
        for command in [["sync"], ["put", "new.md"], ["folder", "set", a.folder]] {
            try expectRefused(command, leaving: "a/.notewrap")
        }
    }

    @Test func databaseThatIsMigratedUnderARunningWatch() throws {
        let watch = try a.start(["sync", "--watch"])
        try eventually("the watch has synced") { watch.errors.contains("Watching") }
        try Database(path: a.home + "/vault.db", create: false).execute("PRAGMA user_version = 999")
        try a.write("n.md", "edited")
        #expect(try watch.wait().status == 1 && watch.errors.contains("newer version"))
    }

    @Test func relayDatabase() throws {
        world.relay.stop()
        try Database(path: world.relay.data + "/relay.db", create: false).execute("PRAGMA user_version = 999")
        let before = try #require(world.scratch.bytes("relay/relay.db"))
        let result = try Subprocess.run([
            Subprocess.product("notewrap-relay"), "serve", "--data", world.relay.data, "--listen", "127.0.0.1:0",
        ])
        #expect(result.status == 2 && result.errors.contains("newer version"))
        #expect(world.scratch.bytes("relay/relay.db") == before)
    }

    @Test func relayTellsANewerClientThatItNeedsAnUpgrade() throws {
        let answer = try Parsed(
            world.post(Array("bob".utf8).encoded + [0, Header.latestVersion + 1], to: "/v1/signup"))
        let code = try #require(answer["error"]["code"].string.flatMap(Refusal.Code.init))
        #expect((VaultError.explaining(Refusal(code, "")) as? VaultError)?.code == .newerFormat)
    }

    @Test func sealedFileIsNeitherReadNorReplaced() async throws {
        let contents = Array("NWSF".utf8) + [2] + [UInt8](repeating: 7, count: 100)
        let provider = try InMemoryKeyProvider()
        let file = try SealedFile(at: URL(filePath: world.scratch.write("sealed", contents)), provider: provider)
        let errors = [
            await #expect(throws: SealedDataError.self) { try await file.read() },
            await #expect(throws: SealedDataError.self) { try await file.write(Data()) },
        ]
        #expect(errors == errors.map { .newerFormat($0?.description ?? "") })
        #expect(try await !provider.hasKeys() && world.scratch.bytes("sealed") == contents)
    }
}
