import Foundation
import Notewrap
import Testing

/// B has kept the name, and A's text is in the copy.
@Suite(.timeLimit(.minutes(10))) struct ConflictTests {
    let pair: Pair
    let conflict: Conflict
    var a: Vault { pair.a }
    var b: Vault { pair.b }

    init() async throws {
        pair = try await Pair("Meet at noon.\n\nBring maps.\n")
        try await pair.a.replace("noon", with: "dawn")
        try await pair.b.replace("noon", with: "dusk")
        try await pair.settle()
        conflict = try #require(await pair.b.conflicts().first)
    }

    @Test func everyDeviceKnowsItsBaseDeviceAndDate() async throws {
        #expect(try await a.conflicts() == [conflict])
        #expect(conflict.deviceName == "desk top")
        #expect(conflict.noteID == pair.id)
        #expect(try await conflict.date == a.note(conflict.id).modified)
        for vault in [a, b] {
            let sides = try await vault.sides(of: conflict)
            #expect(sides.base == Data("Meet at noon.\n\nBring maps.\n".utf8))
            #expect(sides.note?.content == Data("Meet at dusk.\n\nBring maps.\n".utf8))
            #expect(sides.copy.content == Data("Meet at dawn.\n\nBring maps.\n".utf8))
        }
    }

    @Test func theSidesComeMergedAsFarAsTheyGo() async throws {
        try await b.replace("maps", with: "good maps", in: conflict.copy)
        let sides = try await b.sides(of: conflict)
        let merge = try #require(sides.merged())
        #expect(
            merge.parts == [
                .clash(note: Data("Meet at dusk.\n".utf8), copy: Data("Meet at dawn.\n".utf8)),
                .agreed(Data("\nBring good maps.\n".utf8)),
            ])
        #expect(merge.lineOfLeftoverMarker(in: merge.markedText) == 1)
        #expect(sides.diff()?.contains(Data("+Meet at dawn.".utf8)) == true)
    }

    @Test func keepingBothMakesTheCopyANoteOfItsOwn() async throws {
        #expect(try await b.keepBothSides(ofConflictAt: "n.md") == ["n (desk top).md"])
        try await pair.settle()
        #expect(try await a.conflicts().isEmpty)
        #expect(try await a.note(conflict.id).path == "n (desk top).md")
    }

    @Test func theBaseOutlastsManyUnsentEditsOfTheCopy() async throws {
        let seen = try await a.put("one\n", at: "x.md")
        try await pair.settle()
        try await a.put("two\n", at: "x.md")
        let copy = try await a.write(Data("three\n".utf8), to: "x.md", basedOn: seen)
        for number in 0..<40 { try await a.put("three \(number)\n", at: copy.path) }
        try await pair.settle()
        let found = try #require(await b.conflicts().first { $0.id == copy.id })
        #expect(try await b.sides(of: found).base == Data("one\n".utf8))
    }

    @Test(arguments: [true, false]) func aParagraphThatArrivesWhileResolvingIsKept(isInCopy: Bool) async throws {
        let sides = try await b.sides(of: conflict)
        try await a.replace("maps.\n", with: "maps.\n\nIt may rain.\n", in: isInCopy ? conflict.copy : "n.md")
        for vault in [a, b] { try await vault.sync() }
        let written = try await b.resolveConflict(sides, with: Data("Meet at ten.\n\nBring maps.\n".utf8))
        #expect(written.outcome == .merged)
        try await pair.settle()
        #expect(try await a.texts() == ["n.md": "Meet at ten.\n\nBring maps.\n\nIt may rain.\n"])
    }

    @Test(arguments: [true, false]) func whatArrivesAndCannotBeMergedStaysAConflict(isInCopy: Bool) async throws {
        let sides = try await b.sides(of: conflict)
        try await b.put("Meet at midnight.\n\nBring maps.\n", at: isInCopy ? conflict.copy : "n.md")
        let written = try await b.resolveConflict(sides, with: Data("Meet at ten.\n\nBring maps.\n".utf8))
        #expect(written.outcome == .conflict)
        #expect(try await b.conflicts().count == 1)
        #expect(try await b.texts().values.sorted().map { $0.prefix(11) } == ["Meet at mid", "Meet at ten"])
    }

    @Test func aCopyWhoseNoteIsGoneBecomesAnOrdinaryNote() async throws {
        try await b.delete("n.md")
        try await b.resolveConflict(b.sides(of: conflict), with: Data("mine\n".utf8))
        #expect(try await b.conflicts() == [])
        #expect(try await b.text(conflict.copy) == "mine\n")
        #expect(try await failureCode { try await b.sides(of: conflict) } == .notFound)
    }

    @Test func aResolutionThatIsRefusedLeavesTheCopy() async throws {
        let old = try await b.note(pair.id).revision
        try await b.replace("maps", with: "tea")
        try await pair.prune()
        let note = Note(id: pair.id, path: "n.md", content: Data(), revision: old)
        let sides = ConflictSides(base: nil, note: note, copy: try await b.note(conflict.id))
        #expect(try await failureCode { try await b.resolveConflict(sides, with: Data("ten".utf8)) } == .reloadNeeded)
        #expect(try await b.conflicts() == [conflict])
    }
}
