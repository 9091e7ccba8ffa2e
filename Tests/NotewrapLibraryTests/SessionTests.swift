import Foundation
import Notewrap
import Testing

@Suite(.timeLimit(.minutes(10))) struct SessionTests {
    let pair: Pair
    var a: Vault { pair.a }
    var b: Vault { pair.b }

    init() async throws { pair = try await Pair("one\n\ntwo\n") }

    @Test func itSavesByItselfAndAlsoWhenItIsLetGo() async throws {
        var session: EditingSession? = try await a.edit(pair.id)
        session?.textDidChange("typed\n")
        #expect(await session?.states.contains { $0.isSaved } == true)
        #expect(try await a.text() == "typed\n")
        session?.textDidChange("typed more\n")
        session = nil
        try await until { try await a.text() == "typed more\n" }
    }

    @Test func editsAreRightForWhatWasTypedAfterTheyArrived() async throws {
        let session = try await a.edit(pair.id, automatically: false)
        try await b.replace("two", with: "two 2")
        try await pair.settle()
        try await session.look()
        session.textDidChange("one 😀 1\n\ntwo\n")
        let edits = session.takeIncomingEdits()
        #expect(edits.map { $0.range(in: .utf16) } == [13..<13])
        #expect(edits.map(\.replacement) == [" 2"])
        try await session.close()
        #expect(try await a.text() == "one 😀 1\n\ntwo 2\n")
    }

    @Test func twoSessionsOnOneDeviceShowEachOthersTyping() async throws {
        let (first, second) = try await (a.edit(pair.id), pair.relay.reopen(a).edit(pair.id))
        first.textDidChange("one!\n\ntwo\n")
        #expect(await second.incomingEdits.first { _ in true }?.applied(to: "one\n\ntwo\n") == "one!\n\ntwo\n")
        try await first.close()
    }

    @Test func aDeletionElsewhereKeepsTheTextAndTypingBringsTheNoteBack() async throws {
        let session = try await a.edit(pair.id)
        try await b.move("n.md", to: "m.md")
        try await pair.settle()
        #expect(await session.states.contains { $0.path == "m.md" })
        try await b.delete("m.md")
        try await pair.prune()
        try await session.save()
        #expect(session.state.isDeleted)
        #expect(session.takeIncomingEdits() == [])
        #expect(try await a.texts() == [:])
        session.textDidChange("one\n\ntwo three\n")
        try await session.close()
        try await pair.settle()
        #expect(try await b.texts() == ["m.md": "one\n\ntwo three\n"])
        #expect(session.state == .init(id: pair.id, path: "m.md"))
    }

    @Test func aPruneDoesNotTakeItsBase() async throws {
        let session = try await a.edit(pair.id, automatically: false)
        try await b.replace("two", with: "two 2")
        try await pair.prune()
        session.textDidChange("one 1\n\ntwo\n")
        try await session.close()
        #expect(try await a.texts() == ["n.md": "one 1\n\ntwo 2\n"])
    }

    @Test(arguments: [true, false]) func afterAConflictItGoesOnInOneCopyUntilThatIsSettled(isFoundBySync: Bool)
        async throws
    {
        let (session, other) = try await (a.edit(pair.id, automatically: false), b.edit(pair.id))
        try await b.replace("one", with: "uno")
        if !isFoundBySync { try await pair.settle() }
        for text in ["ei", "eins", "eins!"] {
            session.textDidChange("\(text)\n\ntwo\n")
            try await session.save()
            try await pair.settle()
            try await session.look()
            #expect(session.takeIncomingEdits() == [])
        }
        let conflicts = try await a.conflicts()
        #expect(conflicts.map(\.id) == [session.state.id])
        #expect(session.state.conflicts == conflicts)
        #expect(await other.states.contains { $0.conflicts == conflicts && $0.id == pair.id })
        #expect(try await a.texts().values.sorted() == ["eins!\n\ntwo\n", "uno\n\ntwo\n"])

        try await b.resolveConflict(b.sides(of: #require(conflicts.first)), with: Data("both\n\ntwo\n".utf8))
        try await pair.settle()
        try await session.look()
        #expect(session.takeIncomingEdits().applied(to: "eins!\n\ntwo\n") == "both\n\ntwo\n")
        #expect(session.state == .init(id: pair.id, path: "n.md"))
    }

    @Test func itFollowsANewNoteThatIsMergedIntoAnotherOfItsName() async throws {
        let session = try await a.edit(a.write(Data(), to: "today.md").id, automatically: false)
        let theirs = try await b.write(Data("- theirs\n".utf8), to: "today.md")
        try await pair.settle()
        try await session.look()
        #expect(session.state.id == theirs.id)
        #expect(session.takeIncomingEdits().applied(to: "") == "- theirs\n")
    }

    @Test func whatIsNoTextIsRefusedAndNeverOverwritten() async throws {
        let session = try await a.edit(pair.id, automatically: false)
        try await a.write(Data([0xff, 0xfe, 0x61, 0]), to: "n.md")
        #expect(try await failureCode { try await a.edit(pair.id) } == .invalidInput)
        try await session.look()
        #expect(session.state.error?.code == .invalidInput)
        session.textDidChange("mine\n")
        try await session.close()
        #expect(try await a.note(at: "n.md").content.count == 4)
        #expect(try await a.text(session.state.path) == "mine\n")
    }

    @Test func aByteOrderMarkAndLineEndingsAreKept() async throws {
        try await a.write(Data([0xef, 0xbb, 0xbf] + "a\r\nb".utf8), to: "n.md")
        let session = try await a.edit(pair.id)
        session.textDidChange(session.text + "c")
        try await session.close()
        #expect(try await a.note(at: "n.md").content == Data([0xef, 0xbb, 0xbf] + "a\r\nbc".utf8))
    }

    @Test func undoingWhatWasSavedKeepsAnotherDevicesEdit() async throws {
        let session = try await a.edit(pair.id, automatically: false)
        try await b.replace("two", with: "two 2")
        for line in ["one 1", "one", "one 1", "one"] {
            session.textDidChange("\(line)\n\ntwo\n")
            try await session.save()
            try await pair.settle()
            #expect(try await b.texts() == ["n.md": "\(line)\n\ntwo 2\n"])
        }
    }
}
