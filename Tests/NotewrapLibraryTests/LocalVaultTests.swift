import Foundation
import Notewrap
import NotewrapCrypto
import NotewrapFolder
import NotewrapSQLite
import NotewrapTestSupport
import NotewrapTesting
import Testing

/// A vault that has no relay yet.
@Suite(.timeLimit(.minutes(10))) struct LocalVaultTests {
    let relay: TestRelay
    let vault: Vault

    init() async throws {
        relay = try TestRelay()
        vault = try await relay.makeLocalVault()
    }

    @Test func notesAreWrittenMergedMovedDeletedAndRestored() async throws {
        let base = try await vault.put("1\n2\n3\n", at: "a.md")
        try await vault.put("one\n2\n3\n", at: "a.md", basedOn: base)
        try await vault.put("1\n2\nthree\n", at: "a.md", basedOn: base)
        try await vault.move("a.md", to: "d/a.md")
        try await vault.put("gone\n", at: "b.md")
        try await vault.delete("b.md")
        try await vault.rotateStorageKey()
        #expect(try await relay.reopen(vault).texts() == ["d/a.md": "one\n2\nthree\n"])
        #expect(try await vault.restore("b.md") == 1)
        #expect(try await vault.texts()["b.md"] == "gone\n")
    }

    @Test func theSyncStateIsNotConnectedUntilThereIsAnAccount() async throws {
        var states = vault.syncStates().makeAsyncIterator()
        #expect(await states.next() == .notConnected)
        _ = try await vault.createAccount(relay: relay.url, account: "ada", credential: relay.credential)
        while try #require(await states.next()) != .pending {}
    }

    @Test func statusShowsNoAccount() async throws {
        try await vault.put("one\n", at: "a.md")
        let status = try await vault.status()
        #expect(!status.isConnected)
        #expect((status.relay + status.account + status.fingerprint).isEmpty)
        #expect(status.notes == 1)
        #expect(status.pending == 1)
        #expect(status.credentials == 0)
        #expect(try await vault.credentials().isEmpty)
        #expect(try await vault.devices().isEmpty)
        #expect(try await vault.history().isEmpty)
    }

    @Test func whatNeedsARelayOrACredentialSaysSo() async throws {
        let credential = relay.credential
        let file = try relay.makeDirectory().appending(path: "backup")
        let calls: [() async throws -> Any] = [
            { try await vault.sync() }, { try await vault.syncFolder() }, { try await vault.previewSync() },
            { try await vault.verify() }, { try await vault.repair(relay: relay.url, credential: credential) },
            { try await vault.deviceID }, { try await vault.planPrune(keeping: .zero) as Any },
            { try await vault.prune(through: 1, using: credential) }, { try await vault.backUp(to: file) },
            { try await vault.addCredential(.password("weak"), using: credential) },
            { try await vault.removeCredential(id: "0", using: credential) },
            { try await vault.revokeDevice(id: "0", using: credential) },
            { try await vault.rotateContentKey(using: credential) }, { try await vault.testCredential(credential) },
        ]
        for (number, call) in calls.enumerated() {
            #expect(try await failureCode(of: call) == .notConnected, "call \(number)")
        }
        #expect(try await vault.status().lastFailure == nil)
    }

    @Test func aSecondVaultInItsDirectoryIsRefused() async throws {
        let directory = URL(filePath: vault.directory.path)
        let code = try await failureCode {
            try await Vault.createLocal(directory: directory, keyProvider: InMemoryKeyProvider())
        }
        #expect(code == .occupied)
    }

    @Test func loggingOutDeletesNotesOnlyByForce() async throws {
        try await vault.put("one\n", at: "a.md")
        #expect(try await failureCode { try await vault.logOut() } == .unsentChanges)
        try await vault.logOut(force: true)
        #expect(try FileManager.default.contentsOfDirectory(atPath: vault.directory.path) == [])
    }

    @Test func autosavingKeepsTheStateBounded() async throws {
        func stored() async throws -> (drafts: Int, locations: Int) {
            try await vault.read { store in
                let database = store.records.database
                let sizes = "SELECT sum(length(sealed)) FROM records WHERE kind = \(RecordKind.contents.rawValue)"
                return (
                    try database.first("SELECT count(*) FROM blobs") { $0.int(0) } ?? 0,
                    try database.first(sizes) { $0.int(0) } ?? 0
                )
            }
        }
        try await vault.put("untouched\n", at: "old.md")
        var samples: [(drafts: Int, locations: Int)] = []
        for save in 1...1536 {
            try await vault.put("draft \(save)\n", at: "busy.md")
            if save.isMultiple(of: 512) { samples.append(try await stored()) }
        }
        #expect(samples.allSatisfy { $0.drafts <= 64 + 2 * 128 + 2 }, "\(samples)")
        #expect(samples[2].locations < samples[0].locations * 3 / 2, "\(samples)")
        #expect(try await relay.reopen(vault).texts() == ["old.md": "untouched\n", "busy.md": "draft 1536\n"])
    }

    @Test(arguments: [false, true]) func largeTextsThatWereReplacedAreSweptToo(isStreamed: Bool) async throws {
        var latest = Data()
        for _ in 0..<48 {
            latest = Data(SystemRandom().bytes(1 << 20))
            if isStreamed {
                let (source, feeder) = AsyncStream<Data>.makeStream()
                feeder.yield(latest)
                feeder.finish()
                try await vault.write(contentsOf: source, to: "large.bin")
            } else {
                try await vault.write(latest, to: "large.bin")
            }
        }
        let size = try await vault.read {
            try $0.records.database.first("SELECT sum(length(data)) FROM blobs") { $0.int(0) } ?? 0
        }
        #expect(size < 24 << 20)
        #expect(try await vault.note(at: "large.bin").content == latest)
    }

    @Test func anOldTextThatWasJustReplacedOutlastsASweep() async throws {
        let base = try await vault.put("1\n2\n3\n", at: "old.md")
        for save in 0..<250 { try await vault.put("\(save)\n", at: "busy.md") }
        try await vault.put("one\n2\n3\n", at: "old.md", basedOn: base)
        for save in 250..<350 { try await vault.put("\(save)\n", at: "busy.md") }
        try await vault.put("1\n2\nthree\n", at: "old.md", basedOn: base)
        #expect(try await vault.texts() == ["old.md": "one\n2\nthree\n", "busy.md": "349\n"])
    }

    @Test func aFolderIsMirroredBeforeAndAfterConnecting() async throws {
        let folder = try Scratch()
        try folder.write("file.md", "from the folder\n")
        try await vault.put("from the app\n", at: "app.md")
        try await vault.attachFolder(URL(filePath: folder.path))
        try await vault.syncFolder()
        #expect(folder.text("app.md") == "from the app\n")
        #expect(try await vault.texts()["file.md"] == "from the folder\n")
        #expect(try await vault.status().lastSync == nil)

        let other = try await relay.makeVault(account: "ada")
        try await other.put("from afar\n", at: "far.md")
        try await other.sync()
        try folder.write(".notewrapignore", "file.md\n")
        try folder.write("app.md", "edited\n")
        try await vault.joinAccount(relay: relay.url, account: "ada", credential: relay.credential)
        try await vault.syncFolder()
        try await other.sync()
        #expect(
            try await other.texts() == [".notewrapignore": "file.md\n", "app.md": "edited\n", "far.md": "from afar\n"])
        #expect([folder.text("far.md"), folder.text("file.md")] == ["from afar\n", "from the folder\n"])
        // Its marker now names the account's vault, so another device can take the folder over.
        try await vault.detachFolder()
        try await other.attachFolder(URL(filePath: folder.path))
    }

    @Test func anEmptiedFolderDoesNotEmptyTheVault() async throws {
        let folder = try Scratch()
        let texts = ["a.md": "a\n", "b.md": "b\n"]
        func empty() throws { for path in texts.keys { try FileManager.default.removeItem(atPath: folder[path]) } }
        for (path, text) in texts { try folder.write(path, text) }
        try await vault.attachFolder(URL(filePath: folder.path))
        try await vault.syncFolder()
        try empty()
        #expect(try await failureCode { try await vault.syncFolder() } == .massDeletion)
        #expect(try await vault.texts() == texts)
        try await vault.attachFolder(URL(filePath: folder.path))
        try await vault.syncFolder()
        try empty()
        try await vault.syncFolder(allowingDeletions: true)
        #expect(try await vault.texts() == [:])
        #expect(try await vault.status().lastFailure == nil)
    }
}
