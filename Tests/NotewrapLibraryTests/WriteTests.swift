import Foundation
import Notewrap
import NotewrapCrypto
import NotewrapTesting
import Testing

/// Autosaving with plain `write`.
@Suite(.timeLimit(.minutes(10))) struct WriteTests {
    let pair: Pair
    var a: Vault { pair.a }
    var b: Vault { pair.b }

    init() async throws { pair = try await Pair() }

    func text(ending: String) -> Data { Data("- [ ] milk\n- [ ] tea\n\nHello\(ending)\n".utf8) }

    @Test func writingOnTheReturnedBaseKeepsAnotherDevicesTick() async throws {
        var base = try await a.note(at: "n.md").revision
        try await b.replace("[ ] milk", with: "[x] milk")
        try await pair.settle()
        for ending in [" w", " wor", " world"] {
            let written = try await a.write(text(ending: ending), to: "n.md", basedOn: base)
            #expect(written.outcome == .merged)
            base = try #require(NoteRevision(rawValue: written.revision.rawValue))
            try await pair.settle()
        }
        #expect(try await b.texts() == ["n.md": "- [x] milk\n- [ ] tea\n\nHello world\n"])
    }

    @Test func aWriteThatMergedNothingEqualsTheListedNote() async throws {
        let written = try await a.write(text(ending: "!"), to: "n.md", basedOn: a.note(pair.id).revision)
        #expect(written.outcome == .saved)
        #expect(try await a.list() == [written])
    }

    @Test func aWriteFollowsRenamesUnderTheOldNameAndTheNew() async throws {
        var base = try await a.note(at: "n.md").revision
        try await a.move("n.md", to: "m.md")
        base = try await a.write(text(ending: " 1"), to: "m.md", basedOn: base).revision
        try await a.move("m.md", to: "o.md")
        for ending in [" 1 2", " 1 2 3"] {
            base = try await a.write(text(ending: ending), to: "m.md", basedOn: base).revision
        }
        #expect(try await a.list().map(\.id) == [pair.id])
        #expect(try await a.note(at: "o.md").content == text(ending: " 1 2 3"))
        try await a.move("o.md", to: "p.md")
        #expect(try await a.delete("p.md", basedOn: base))
    }

    @Test func aBaseFromAnotherPathMakesANewNote() async throws {
        try await a.write(text(ending: "!"), to: "copy.md", basedOn: a.note(at: "n.md").revision)
        #expect(try await a.texts().keys.sorted() == ["copy.md", "n.md"])
        #expect(try await a.note(at: "n.md").content == text(ending: ""))
    }

    @Test(arguments: [true, false]) func goingOnAfterAConflictMakesNoSecondCopy(isFoundBySync: Bool) async throws {
        var base = try await a.note(at: "n.md").revision
        try await b.put(String(decoding: text(ending: " there"), as: UTF8.self), at: "n.md")
        if !isFoundBySync { try await pair.settle() }
        base = try await a.write(text(ending: " w"), to: "n.md", basedOn: base).revision
        try await pair.settle()
        for ending in [" wor", " world"] {
            let written = try await a.write(text(ending: ending), to: "n.md", basedOn: base)
            #expect(written.outcome == .conflict)
            base = written.revision
        }
        let conflicts = try await a.conflicts()
        #expect(conflicts.count == 1)
        #expect(try await a.note(#require(conflicts.first).id).content == text(ending: " world"))
        #expect(try await a.note(at: "n.md").content == text(ending: " there"))
    }

    @Test func aBaseFromAnotherVaultIsRefusedAndOneFromAnotherDeviceIsNot() async throws {
        let stranger = try await pair.relay.makeVault()
        let foreign = try await stranger.write(text(ending: ""), to: "n.md").revision
        #expect(try await failureCode { try await a.put("x", at: "n.md", basedOn: foreign) } == .reloadNeeded)
        #expect(try await failureCode { try await a.delete("n.md", basedOn: foreign) } == .reloadNeeded)
        #expect(try await a.status().pending == 0)
        #expect(
            try await a.write(text(ending: "!"), to: "n.md", basedOn: b.note(at: "n.md").revision).outcome == .saved)
    }

    @Test func aBaseThatAPruneHasTakenIsRefusedOnlyIfAMergeNeedsIt() async throws {
        let old = try await a.note(at: "n.md").revision
        try await b.replace("tea", with: "coffee")
        try await pair.settle()
        let current = try await a.note(at: "n.md").revision
        try await pair.prune()
        #expect(try await failureCode { try await a.put("x", at: "n.md", basedOn: old) } == .reloadNeeded)
        #expect(try await a.texts() == ["n.md": "- [ ] milk\n- [ ] coffee\n\nHello\n"])
        #expect(try await a.write(text(ending: "!"), to: "n.md", basedOn: current).outcome == .saved)
    }

    @Test func anIDIsTheSameEverywhereAndOutlastsAMove() async throws {
        try await b.move("n.md", to: "d/m.md")
        try await pair.settle()
        let stored = try JSONDecoder().decode([Note.ID].self, from: JSONEncoder().encode([pair.id]))
        #expect(try await a.note(stored[0]).path == "d/m.md")
        #expect(try await a.note(pair.id) == b.note(pair.id))
        #expect(try await failureCode { try await a.note(Note.ID()) } == .notFound)
    }

    @Test(arguments: ["", "2.", "2.AAAA", "1.AAAA", "3.", "c1.AAAA", "é"]) func otherTextIsNoRevisionOrCursor(
        text: String
    ) {
        #expect(NoteRevision(rawValue: text) == nil)
        #expect(ChangeCursor(rawValue: text) == nil)
    }

    @Test(arguments: [false, true]) func textsThatAreReplacedOfflineDoNotPileUp(isAnswerLost: Bool) async throws {
        let wire = try Wire(before: pair.relay)
        let vault = try await Vault.join(
            relay: wire.url, account: a.status().account, credential: pair.relay.credential,
            directory: pair.relay.makeDirectory(), keyProvider: InMemoryKeyProvider())
        var latest = Data()
        var passing = 0
        while isAnswerLost, try await b.note(pair.id).content != latest {
            latest = Data(SystemRandom().bytes(100_000))
            try await vault.write(latest, to: "n.md")
            wire.plan = .goDown(afterPassing: passing)
            try #require(await failureCode { try await vault.sync() } == .relayUnreachable)
            try await b.sync()
            passing += 1
        }
        for _ in 0..<40 {
            latest = Data(SystemRandom().bytes(1 << 20))
            try await vault.write(latest, to: "n.md")
        }
        let size = try await vault.read {
            try $0.records.database.first("SELECT sum(length(data)) FROM blobs") { $0.int(0) } ?? 0
        }
        #expect(size < 24 << 20)
        wire.plan = .pass
        for device in [vault, b] { try await device.sync() }
        #expect(try await b.list().map(\.path) == ["n.md"])
        #expect(try await b.note(pair.id).content == latest)
    }

    @Test func aDamagedRevisionOrCursorHarmsNoVault() async throws {
        var dice = Dice(state: 3)
        func damaged(_ text: String) -> String {
            var bytes = Array(text.utf8)
            bytes[3 + dice.below(bytes.count - 3)] = Array("AB_-9gz".utf8)[dice.below(7)]
            return String(decoding: bytes, as: UTF8.self)
        }
        let (cursor, revision) = try await (a.cursor().rawValue, a.note(pair.id).revision.rawValue)
        for number in 0..<60 {
            if let cursor = ChangeCursor(rawValue: damaged(cursor)) {
                let code = try await failureCode { for try await _ in a.changes(since: cursor, following: false) {} }
                #expect(code == nil || code == .reloadNeeded)
            }
            guard let base = NoteRevision(rawValue: damaged(revision)) else { continue }
            let code = try await failureCode { try await a.write(text(ending: "\(number)"), to: "n.md", basedOn: base) }
            #expect(code == nil || code == .reloadNeeded)
        }
        try await pair.settle()
        #expect(try await a.texts() == b.texts())
    }
}
