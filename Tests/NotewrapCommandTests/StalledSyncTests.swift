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

    @Test(.timeLimit(.minutes(30))) func appReadsAndWritesBesideItsOwnSync() async throws {
        let vault = try await b.vault()
        let sync = Task { try await vault.syncFolder() }
        // Blocking this thread could leave the task none to start on.
        while !world.scratch.exists("held") { try await Task.sleep(for: .milliseconds(5)) }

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

/// Commands that get in between the steps of another process's sync.
struct MeanwhileTests {
    let world: World

    init() throws { world = try World() }

    /// Runs `meanwhile` while the command waits for the relay's first answer, and then lets it finish.
    private func stalling(_ device: Device, _ command: [String], meanwhile: () throws -> Void) throws
        -> Subprocess.Result
    {
        let relay = try #require(world.relay.process)
        relay.send(SIGSTOP)
        defer { relay.send(SIGCONT) }
        let running = try device.start(command)
        try eventually("it holds the sync lock") { try isLocked(device.home + "/sync.lock") }
        try meanwhile()
        relay.send(SIGCONT)
        return try running.wait()
    }

    private func isLocked(_ path: String) throws -> Bool {
        try Subprocess.run(["flock", "-n", path, "true"]).status != 0
    }

    @Test func folderThatIsAttachedMeanwhileHasItsRulesKept() throws {
        let a = try world.create()
        let b = world.device("b")
        try b.run(b.enrolment("join", hasFolder: false) + world.byRecoveryCode).checked()
        try a.write(".notewrapignore", "secret*\n")
        try a.sync()
        try b.write("secret.md", "private\n")
        try b.write("plain.md", "plain\n")
        try stalling(b, ["sync"]) { try b.run("folder", "set", b.folder).checked() }.checked()
        for device in [b, a] { try device.sync() }
        #expect(try a.run("ls").text == ".notewrapignore\nplain.md\n")
    }

    @Test func folderThatIsDetachedMeanwhileFailsNoSync() throws {
        let a = try world.create(files: ["note.md": "one\n"])
        try stalling(a, ["sync"]) { try a.run("folder", "detach").checked() }.checked()
        #expect(try a.json("status")["lastError"]["code"].string == nil)
    }

    @Test func listingDuringAJoinDoesNotTakeAnOldCopyForAnEdit() throws {
        let filler = String(repeating: "A line of filler.\n", count: 2000)
        let a = try world.create(files: ["note.md": "- kept\n- struck off\n", "large.md": filler])
        try a.write("note.md", "- kept\n")
        try a.sync()
        let b = world.device("b")
        try b.write("note.md", "- kept\n- struck off\n")
        let proxy = try Impostor("hold", String(world.relay.port), "blobs/download", world.scratch["held"])
        let join = try b.start(b.enrolment("join", relay: proxy.url) + world.byRecoveryCode)
        try eventually("the download is held") { world.scratch.exists("held") }
        try b.run("ls").checked()
        join.stop(SIGKILL)
        try b.run("ls").checked()
        for device in [b, a] { try device.sync() }
        #expect(a.read("note.md") == "- kept\n")
        #expect(try a.mirrors(b))
    }

    @Test func suspendedWaiterKeepsNobodyFromAFreeLock() throws {
        let a = try world.create()
        var waiter: Subprocess?
        try stalling(a, ["sync"]) {
            try eventually("the first has left the queue") { try !isLocked(a.home + "/sync-queue.lock") }
            let second = try a.start(["sync"])
            waiter = second
            try eventually("it waits") { try isLocked(a.home + "/sync-queue.lock") }
            second.send(SIGSTOP)
            try eventually("it has stopped") {
                try String(contentsOfFile: "/proc/\(second.id)/status", encoding: .utf8).contains("(stopped)")
            }
        }.checked()
        try a.sync()
        waiter?.send(SIGCONT)
        try waiter?.wait().checked()
    }

    @Test func writeDuringALogoutIsKept() throws {
        let a = try world.create()
        let logout = try stalling(a, ["logout"]) { try a.put("late.md", "late\n") }
        #expect(logout.status == 1)
        #expect(try a.run("cat", "late.md").text == "late\n")
    }
}
