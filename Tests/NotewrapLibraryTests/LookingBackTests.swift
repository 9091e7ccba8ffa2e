import Foundation
import Notewrap
import Testing

@Suite(.timeLimit(.minutes(10))) struct LookingBackTests {
    @Test func aDeletionIsFoundByItsTimeItsTextAndItsRevision() async throws {
        let pair = try await Pair("leeks\nsaffron\n")
        let before = try await pair.a.status().revision
        try await pair.b.delete("n.md")
        try await pair.settle()
        let (vault, later) = (pair.a, Date() + 60)

        let hit = try #require(await vault.searchDeleted("Saffron").first)
        #expect(hit.lines == [SearchHit.Line(number: 2, text: "saffron")])
        #expect(try await hit.note.deviceID == pair.b.deviceID)
        #expect(try await vault.deletedNotes(since: Date() - 3600) == [hit.note])
        #expect(try await vault.deletedNotes(since: later).isEmpty)
        #expect(try await vault.history(since: later).isEmpty)
        #expect(try await vault.revision(before: later) == hit.note.revision)

        let shown = try await vault.diffs(inRevision: #require(hit.note.revision))
        #expect(shown.map(\.lines) == [["@@ -1,2 +0,0 @@", "-leeks", "-saffron"].map { Data($0.utf8) }])
        #expect(try await vault.diffs(from: before).map(\.change.kind) == [.deleted])
        #expect(try await failureCode { try await vault.diffs(under: "nowhere") } == .notFound)
    }
}
