import Foundation
import Notewrap
import Testing

@Suite(.timeLimit(.minutes(10))) struct BulkTests {
    let pair: Pair
    var a: Vault { pair.a }

    init() async throws {
        pair = try await Pair("Hello\n")
        var batch = NoteBatch()
        batch.write(Data("\u{feff}# Café\r\nOAT milk\r\noat\r\n".utf8), to: "d/cafe.md")
        batch.write(Data([0x6f, 0x61, 0x74, 0, 1]), to: "d/picture.png")
        batch.write(Data(), to: "oatmeal.md")
        try await pair.a.commit(batch)
    }

    @Test func summariesGiveEachNotesStartAsText() async throws {
        #expect(try await a.summaries(prefix: 9).map(\.text) == ["# Caf", nil, "Hello\n", ""])
        #expect(try await a.summaries(under: "d", prefix: 0).map(\.info.path) == ["d/cafe.md", "d/picture.png"])
        #expect(try await a.summaries(under: "nowhere") == [])
        #expect(try await a.summaries(of: [Note.ID(), pair.id]).map(\.prefix) == [Data("Hello\n".utf8)])
        #expect(try await failureCode { try await a.summaries(prefix: -1) } == .invalidInput)
    }

    @Test func searchFindsLinesAndPathsButNotBinaryFiles() async throws {
        let hits = try await a.search("oat")
        #expect(hits.map(\.info.path) == ["d/cafe.md", "oatmeal.md"])
        #expect(hits.map(\.lines) == [[.init(number: 2, text: "OAT milk"), .init(number: 3, text: "oat")], []])
        #expect(try await a.search("OAT", matchingCase: true).flatMap(\.lines).map(\.number) == [2])
        #expect(try await a.search("CAFE\u{301}").flatMap(\.lines).map(\.number) == [1])
        #expect(try await a.search("").count == 4)
        #expect(try await failureCode { try await a.search("a\nb") } == .invalidInput)
    }

    @Test func aBatchIsMadeInOrderAndMergesLikeSingleWrites() async throws {
        let old = try await a.note(at: "n.md").revision
        try await a.put("First\n\nHello\n", at: "n.md")
        var batch = NoteBatch()
        batch.delete("n.md", basedOn: old)
        batch.delete("oatmeal.md")
        batch.move("n.md", to: "oatmeal.md")
        batch.write(Data("Hello\n\nLast\n".utf8), to: "oatmeal.md", basedOn: old)
        let result = try await a.commit(batch)
        #expect(result.kept == ["n.md"])
        #expect(result.written.map(\.outcome) == [.merged])
        #expect(try await a.text("oatmeal.md") == "First\n\nHello\n\nLast\n")
    }

    @Test func aBatchWithABadStepChangesNothing() async throws {
        let before = try await (a.list(), a.cursor())
        var batch = NoteBatch()
        batch.write(Data("new".utf8), to: "n.md")
        batch.delete("oatmeal.md")
        batch.write(Data("new".utf8), to: "../outside.md")
        #expect(try await failureCode { try await a.commit(batch) } == .invalidInput)
        #expect(try await (a.list(), a.cursor()) == before)
    }
}
