import Foundation
import Notewrap
import NotewrapTesting
import Testing

/// An app's choice between keeping every attachment and fetching on demand.
@Suite(.timeLimit(.minutes(10))) struct AttachmentPolicyTests {
    let pair: Pair
    var a: Vault { pair.a }
    var b: Vault { pair.b }

    init() async throws { pair = try await Pair() }

    func photo(_ seed: UInt64, words: Int = 250_000) -> Data {
        var dice = Dice(state: seed)
        return (0..<words).map { _ in dice.next() }.withUnsafeBytes { Data($0) }
    }

    func send(_ count: Int) async throws {
        for number in 0..<count { try await a.write(photo(UInt64(number)), to: NotePath("\(number).jpg")) }
        try await a.sync()
        try await b.sync()
    }

    @Test func everyAttachmentCanBeReadOfflineByDefault() async throws {
        try await send(2)
        pair.relay.isOffline = true
        #expect(try await b.attachmentPolicy == .keepAll)
        #expect(try await b.unfetchedNotes().isEmpty)
        #expect(try await b.note(at: "1.jpg").content == photo(1))
    }

    @Test func onDemandFetchesWhatIsReadAndDropsTheOldest() async throws {
        try await b.setAttachmentPolicy(.onDemand(cacheLimit: 5_000_000))
        try await send(3)
        #expect(try await b.summaries(under: nil, prefix: 16).count == 4)
        #expect(try await b.search("milk").count == 1)
        #expect(try await b.unfetchedNotes().count == 3)
        #expect(try await b.note(at: "0.jpg").content == photo(0))
        try await b.fetch("1.jpg")
        var streamed = Data()
        for try await piece in try await b.stream("2.jpg") { streamed += piece }
        #expect(streamed == photo(2))
        #expect(try await b.unfetchedNotes().map(\.path) == ["0.jpg"])
        #expect(try await pair.relay.reopen(b).attachmentPolicy == .onDemand(cacheLimit: 5_000_000))
    }

    @Test func unfetchedNoteOfflineSaysWhyAndCanStillBeMovedAndDeleted() async throws {
        try await b.setAttachmentPolicy(.onDemand(cacheLimit: 0))
        try await send(2)
        pair.relay.isOffline = true
        let error = await #expect(throws: VaultError.self) { try await b.note(at: "0.jpg") }
        #expect(error?.code == .relayUnreachable && error?.message.contains("0.jpg is not on this device") == true)
        try await b.move("0.jpg", to: "moved.jpg")
        try await b.delete("1.jpg")
        pair.relay.isOffline = false
        try await pair.settle()
        #expect(try await a.note(at: "moved.jpg").content == photo(0))
        let deleted = try #require(await b.deletedNotes().first)
        try await b.undelete(deleted)
        try await pair.settle()
        #expect(try await a.note(at: "1.jpg").content == photo(1))
    }

    @Test func unsentAttachmentStaysWhateverTheLimit() async throws {
        try await b.setAttachmentPolicy(.onDemand(cacheLimit: 0))
        pair.relay.isOffline = true
        try await b.write(photo(7), to: "own.jpg")
        _ = try? await b.sync()
        #expect(try await b.note(at: "own.jpg").content == photo(7))
        pair.relay.isOffline = false
        try await b.sync()
        #expect(try await b.unfetchedNotes().map(\.path) == ["own.jpg"])
        try await b.setAttachmentPolicy(.keepAll)
        try await b.sync()
        #expect(try await b.unfetchedNotes().isEmpty)
    }

    @Test func conflictWithAnUnfetchedVersionKeepsBoth() async throws {
        try await b.setAttachmentPolicy(.onDemand(cacheLimit: 0))
        try await send(1)
        try await a.write(photo(1), to: "0.jpg")
        try await a.sync()
        try await b.write(photo(2), to: "0.jpg")
        try await b.sync()
        let sides = try await b.sides(of: #require(await b.conflicts().first))
        #expect(sides.note?.content == photo(1) && sides.copy.content == photo(2))
    }

    @Test func negativeLimitIsRefused() async throws {
        let error = await #expect(throws: VaultError.self) {
            try await b.setAttachmentPolicy(.onDemand(cacheLimit: -1))
        }
        #expect(error?.code == .invalidInput)
    }
}
