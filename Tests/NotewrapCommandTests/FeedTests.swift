import Foundation
import Notewrap
import NotewrapFolder
import NotewrapTestSupport
import Testing

/// Whatever call fetches a change, the user hears of it.
struct FeedTests {
    enum Job: CaseIterable { case verify, planPrune, prune, repair }

    let world: World
    let a: Vault
    let b: Vault
    let code: Credential

    init() async throws {
        world = try World()
        _ = try world.create("a", files: ["note.md": "the first text\n"])
        _ = try world.join("b")
        (a, b) = (try await world.device("a").vault(), try await world.device("b").vault())
        code = .recoveryCode(try RecoveryCode(world.recoveryCode))
    }

    @Test(arguments: Job.allCases) func nextSyncReportsWhatAnotherJobPulled(_ job: Job) async throws {
        try await a.write(Data("the left text\n".utf8), to: "note.md")
        try await a.sync()
        try await b.write(Data("the right text\n".utf8), to: "note.md")
        switch job {
        case .verify: _ = try await b.verify()
        case .planPrune: _ = try await b.planPrune(keeping: .zero)
        case .prune: try await b.prune(through: b.status().revision, using: code)
        case .repair: try await b.repair()
        }
        let copies = try await b.conflicts().map(\.copy)
        #expect(copies.count == 1)

        let other = try await world.device("b").vault()
        let report = try await other.sync()
        #expect(report.conflicts == copies)
        #expect(report.changedPaths == ["note.md"])
        #expect(report.downloaded == 1)
        let again = try await b.sync()
        #expect(again.conflicts.isEmpty)
        #expect(again.changedPaths.isEmpty)
    }

    @Test func nextSyncReportsWhatReadingHistoryPulled() async throws {
        // A device that joins after a checkpoint must go to the relay for older history.
        for _ in 0..<4 {
            try await a.write(Data(noise(800_000, seed: .random(in: 1...1000))), to: "large.bin")
            try await a.sync()
        }
        try await a.delete("large.bin")
        try await a.sync()
        let c = try await world.join("c").vault()
        try await a.write(Data("the left text\n".utf8), to: "note.md")
        try await a.sync()
        try await c.write(Data("the right text\n".utf8), to: "note.md")
        _ = try await c.history()
        let copies = try await c.conflicts().map(\.copy)
        #expect(copies.count == 1)
        let report = try await c.sync()
        #expect(report.conflicts == copies)
        #expect(report.changedPaths == ["note.md"])
    }

    @Test func pathThatChangedTwentyTimesIsReportedOnce() async throws {
        for number in 0..<20 {
            try await a.write(Data("text \(number)\n".utf8), to: "note.md")
            try await a.sync()
            if number == 9 { _ = try await b.verify() }
        }
        let report = try await b.sync()
        #expect(report.changedPaths == ["note.md"])
        #expect(report.downloaded == 1)
    }

    @Test(arguments: [["backup"], ["cat"]]) func conflictThatACommandMadeInPassingIsReported(_ command: [String])
        async throws
    {
        let device = world.device("b")
        try await a.write(Data("the left text\n".utf8), to: "note.md")
        try await a.sync()
        _ = try await b.verify()
        try device.write("note.md", "the right text\n")
        _ = try device.run(command + [command == ["cat"] ? "nosuch.md" : world.scratch["backup"]])
        #expect(try await b.previewSync().report.conflicts.count == 1)
        #expect(try await b.syncFolder().conflicts.count == 1)
    }

    @Test func watcherWhoseRoundFailsStillWarnsOfALogout() throws {
        let device = world.device("b")
        try world.join("c").run("logout").checked()
        try device.write("note.md", "edited\n")
        try device.run("verify").checked()
        world.relay.stop()
        let watcher = try device.start(["sync", "--watch"])
        try eventually("the watcher has failed") { watcher.errors.contains("Trying again") }
        #expect(watcher.errors.contains("has logged out"))
    }

    @Test func previewLeavesTheNewsForTheSync() async throws {
        try await a.write(Data("new\n".utf8), to: "new.md")
        try await a.sync()
        let before = try await b.status().fingerprint
        #expect(try await b.previewSync().report.changedPaths == ["new.md"])
        #expect(try await b.status().fingerprint == before)
        #expect(try await b.sync().changedPaths == ["new.md"])
    }

    @Test func conflictThatAWriteReturnedIsNotReportedAgain() async throws {
        #expect(try await b.write(Data("other".utf8), to: "note.md", basedOn: .absent).isConflictCopy)
        #expect(try await b.sync().conflicts.isEmpty)
    }

    @Test(.timeLimit(.minutes(30))) func everyWatchHearsOfEveryChange() async throws {
        var watches = [b.watch(), b.watch(), try await world.device("b").vault().watch()].map { $0.makeAsyncIterator() }
        for place in watches.indices { _ = try await watches[place].next() }
        try await a.addCredential(.recoveryCode(RecoveryCode()), label: "spare", using: code)
        try await a.write(Data("new\n".utf8), to: "new.md")
        try await a.sync()
        for place in watches.indices {
            var (paths, members): ([NotePath], [String]) = ([], [])
            while paths.isEmpty || members.isEmpty, let event = try await watches[place].next() {
                guard case .synced(let report) = event else { continue }
                paths += report.changedPaths
                members += report.memberChanges.map(\.member.label)
            }
            #expect(paths == ["new.md"])
            #expect(members == ["spare"])
        }
    }
}

extension Device {
    /// Opens its state as an app would.
    func vault() async throws -> Vault {
        let home = URL(filePath: home)
        return try await Vault.open(directory: home) { try FileKeyProvider(directory: home, namespace: $1) }
    }
}
