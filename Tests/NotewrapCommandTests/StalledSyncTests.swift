import Foundation
import Notewrap
import NotewrapFolder
import NotewrapTestSupport
import Testing

/// Local work, while the relay's answer to an upload never comes.
struct StalledSyncTests {
    let world: World
    let proxy: Impostor
    let a: Device
    let b: Device

    init() throws {
        world = try World()
        proxy = try Impostor("hold", String(world.relay.port), "blobs/upload", world.scratch["held"])
        a = try world.create(files: ["note.md": "one\n"])
        b = world.device("b")
        try b.run(b.enrolment("join", relay: proxy.url) + world.byRecoveryCode).checked()
        try b.write("large.bin", bytes: noise(600_000, seed: 1))
        try b.write("note.md", "one\ntwo\n")
    }

    @Test func appReadsAndWritesBesideItsOwnSync() async throws {
        let vault = try await b.vault()
        let sync = Task { try await vault.syncFolder() }
        try eventually("the upload is held") { world.scratch.exists("held") }

        let note = try await vault.note(at: "note.md")
        try await vault.write(note.content + Data("three\n".utf8), to: note.path, basedOn: note.revision)
        try await vault.move("note.md", to: "moved.md")
        #expect(try await vault.list().map(\.path) == ["large.bin", "moved.md"])
        #expect(try await vault.status().pending == 2)
        #expect(try await vault.history().count == 1)
        #expect(try await vault.backUp(to: URL(filePath: world.scratch["backup"])).notes == 2)

        // It would have failed, or gone on, if they had waited for it.
        sync.cancel()
        await #expect(throws: CancellationError.self) { try await sync.value }
        try await vault.syncFolder()
        try a.sync()
        #expect(a.read("moved.md") == "one\ntwo\nthree\n")
        #expect(try a.mirrors(b))
    }

    @Test func commandsWorkBesideAnotherProcessThatSyncs() throws {
        let sync = try b.start(["sync"])
        try eventually("the upload is held") { world.scratch.exists("held") }

        try b.put("typed.md", "typed\n")
        #expect(b.read("typed.md") == "typed\n")
        #expect(try b.run("cat", "note.md").checked().text == "one\ntwo\n")
        #expect(try b.run("ls").checked().text.contains("typed.md"))
        #expect(try b.json("status")["pending"].int == 3)

        #expect(sync.isRunning)
        sync.stop(SIGKILL)
        try b.sync()
        try a.sync()
        #expect(a.read("typed.md") == "typed\n")
        #expect(try a.mirrors(b))
    }
}
