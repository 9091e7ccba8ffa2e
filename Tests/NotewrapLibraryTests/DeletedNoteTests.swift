import Foundation
import Notewrap
import Testing

@Suite(.timeLimit(.minutes(10))) struct DeletedNoteTests {
    let pair: Pair
    var a: Vault { pair.a }
    var b: Vault { pair.b }

    init() async throws { pair = try await Pair("text\n") }

    @Test func aNoteThatAnotherDeviceDeletedComesBackUnderItsID() async throws {
        try await b.delete("n.md")
        #expect(try await b.deletedNotes().map(\.id) == [pair.id])
        try await pair.settle()
        let note = try #require(await a.deletedNotes().first)
        #expect(note.deviceName == "phone")
        #expect(note.deleted != nil)
        #expect(try await a.content(of: note) == Data("text\n".utf8))
        #expect(try await a.undelete(note).id == pair.id)
        try await pair.settle()
        #expect(try await b.note(pair.id).path == "n.md")
        #expect(try await b.deletedNotes() == [])
    }

    @Test func theLastTextComesBackThoughItWasNeverSent() async throws {
        let large =
            String(repeating: "x", count: 100)
            + (0..<20_000).map { _ in "\(UInt32.random(in: 0...UInt32.max))" }.joined()
        try await a.put(large, at: "n.md")
        try await a.delete("n.md")
        try await pair.settle()
        let notes = try await a.deletedNotes()
        #expect(notes.count == 1)
        try await a.undelete(#require(notes.first))
        #expect(try await a.text() == large)
    }

    @Test func undeletingNeverReplacesANote() async throws {
        try await a.delete("n.md")
        try await a.put("new\n", at: "n.md")
        let note = try #require(await a.deletedNotes().first)
        #expect(try await failureCode { try await a.undelete(note) } == .pathTaken)
        try await a.undelete(note, to: "old.md")
        #expect(try await a.texts() == ["n.md": "new\n", "old.md": "text\n"])
    }

    @Test func aPruneTakesThemAway() async throws {
        try await b.delete("n.md")
        try await pair.settle()
        let note = try #require(await a.deletedNotes().first)
        try await pair.prune()
        #expect(try await a.deletedNotes() == [])
        #expect(try await failureCode { try await a.undelete(note) } == .notFound)
    }
}
