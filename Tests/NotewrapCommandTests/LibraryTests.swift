import Foundation
import Notewrap
import NotewrapTestSupport
import Testing

/// Only public API, as an app has it.
struct LibraryTests {
    let world: World
    let a: Vault
    let b: Vault

    init() async throws {
        world = try World()
        let (relay, base) = (try #require(URL(string: world.relay.url)), URL(filePath: world.scratch.path))
        let (vault, code) = try await Vault.create(
            relay: relay, account: "Ada", credential: .password(World.password), directory: base.appending(path: "a"),
            keyProvider: FileKeyProvider(directory: base, namespace: "a"))
        a = vault
        try await a.write(Data("- milk\n".utf8), to: "lists/groceries.md")
        try await a.sync()
        b = try await Vault.join(
            relay: relay, account: "ada", credential: .recoveryCode(RecoveryCode(code.text)),
            directory: base.appending(path: "b"),
            keyProvider: FileKeyProvider(directory: base, namespace: "b"))
    }

    @Test func writeOnAnOldRevisionIsMerged() async throws {
        let note = try await b.note(at: "lists/groceries.md")
        try await a.write(Data("- tea\n- milk\n".utf8), to: note.path)
        try await a.move("lists", to: "shopping")
        for vault in [a, b] { try await vault.sync() }
        let stored = try #require(NoteRevision(rawValue: note.revision.rawValue))
        let written = try await b.write(note.content + Data("- oats\n".utf8), to: note.path, basedOn: stored)
        #expect(written.path == "shopping/groceries.md")
        #expect(try await b.note(at: written.path).content == Data("- tea\n- milk\n- oats\n".utf8))
        #expect(try await !b.delete(note.path, basedOn: note.revision))
        #expect(try await b.list().map(\.path) == [written.path])
    }

    @Test func writeThatExpectsNoNoteKeepsBoth() async throws {
        let copy = try await b.write(Data("other".utf8), to: "lists/groceries.md", basedOn: .absent)
        #expect(copy.isConflictCopy)
        #expect(try await b.conflicts().map(\.copy) == [copy.path])
        try await b.resolveConflict(at: copy.path, keepingCopy: true)
        #expect(try await b.note(at: "lists/groceries.md").content == Data("other".utf8))
    }

    @Test func vaultReopensOfflineButOnlyWithItsOwnKey() async throws {
        world.relay.stop()
        try await b.write(Data("offline".utf8), to: "new.md")
        #expect(await #expect(throws: VaultError.self) { try await b.sync() }?.code == .relayUnreachable)
        let base = URL(filePath: world.scratch.path)
        let reopened = try await Vault.open(
            directory: base.appending(path: "b"), keyProvider: FileKeyProvider(directory: base, namespace: "b"))
        #expect(try await reopened.status().pending == 1)
        let wrong = await #expect(throws: VaultError.self) {
            try await Vault.open(
                directory: base.appending(path: "b"), keyProvider: FileKeyProvider(directory: base, namespace: "a"))
        }
        #expect(wrong?.code == .keyUnavailable)
    }

    @Test(.timeLimit(.minutes(10))) func watchSendsLocalWritesAndDeliversOthers() async throws {
        let sender = Task { [a] in for try await _ in a.watch() {} }
        defer { sender.cancel() }
        try await a.write(Data("live".utf8), to: "live.md")
        for try await event in b.watch() {
            if case .synced(let report) = event, report.changedPaths.contains("live.md") { break }
        }
        #expect(try await b.note(at: "live.md").content == Data("live".utf8))
    }

    @Test func cancelledSyncStopsWaitingAndKeepsTheChange() async throws {
        let relay = try #require(world.relay.process)
        kill(relay.id, SIGSTOP)
        defer { kill(relay.id, SIGCONT) }
        try await a.write(Data("kept".utf8), to: "kept.md")
        let task = Task { [a] in try await a.sync() }
        await Task.yield()
        task.cancel()
        await #expect(throws: CancellationError.self) { try await task.value }
        #expect(try await a.status().pending == 1)
    }

    @Test func callThatIsCancelledBehindAStuckSyncReturnsAtOnce() async throws {
        let relay = try #require(world.relay.process)
        kill(relay.id, SIGSTOP)
        defer { kill(relay.id, SIGCONT) }
        let stuck = Task { [a] in try await a.sync() }
        try await Task.sleep(for: .milliseconds(100))
        let queued = Task { [a] in try await a.list() }
        try await Task.sleep(for: .milliseconds(100))
        queued.cancel()
        _ = await queued.result
        // Had that waited for its turn, the sync would have timed out by now.
        kill(relay.id, SIGCONT)
        #expect(try await stuck.value.downloaded == 0)
    }

    @Test func deletionTouchesOnlyTheNoteThatItNames() async throws {
        let other = try await a.write(Data("other".utf8), to: "other.md")
        let error = await #expect(throws: VaultError.self) {
            try await a.delete("lists/groceries.md", basedOn: other.revision)
        }
        #expect(error?.code == .invalidInput)
        #expect(try await !a.delete("other.md", basedOn: .absent))
        #expect(try await a.list().count == 2)
        #expect(try await a.delete("other.md", basedOn: other.revision))
    }

    @Test func deletedFolderComesBackWithTheWholeVault() async throws {
        let revision = try await a.status().revision
        try await a.deleteFolder("lists")
        try await a.sync()
        #expect(try await a.list().isEmpty)
        #expect(try await a.restoreAll(revision: revision) == 1)
        #expect(try await a.list().map(\.path) == ["lists/groceries.md"])
    }

    @Test func interpolatedPathKeepsItsBytes() {
        let folder = NotePath(bytes: [0x5c, 0xff])
        let path: NotePath = "\(folder)/\(7).md"
        #expect(path.bytes == folder.bytes + "/7.md".utf8 && path.parent == folder && path.string == nil)
    }

    @Test func failedSyncStillNamesTheNotesThatArrived() async throws {
        try await a.write(Data("news".utf8), to: "news.md")
        try await a.sync()
        try Subprocess.run([
            Subprocess.product("notewrap-relay"), "account", "quota", "ada", "1KB", "--data", world.relay.data,
        ]).checked()
        try await b.write(Data("mine".utf8), to: "mine.md")
        let error = await #expect(throws: VaultError.self) { try await b.sync() }
        #expect(error?.code == .quotaFull && error?.report?.changedPaths == ["news.md"])
    }
}
