import Foundation
import Notewrap
import NotewrapCrypto
import Testing

@Suite(.timeLimit(.minutes(10))) struct StreamTests {
    struct Broken: Error {}

    let pair: Pair
    let large = Data(SystemRandom().bytes(6 << 20))
    var a: Vault { pair.a }

    init() async throws { pair = try await Pair("old\n") }

    func whole(_ stream: NoteStream) async throws -> Data { try await stream.reduce(into: Data()) { $0 += $1 } }

    /// Starts a write whose source stalls after `large`, and returns when it has taken that.
    func startWrite(to vault: Vault) async throws -> (
        Task<NoteInfo, any Error>, AsyncThrowingStream<Data, any Error>.Continuation
    ) {
        let (source, feed) = AsyncThrowingStream<Data, any Error>.makeStream()
        let (taken, tell) = AsyncStream<Void>.makeStream()
        for data in [large, Data()] { feed.yield(data) }
        let marked = source.map { data in
            if data.isEmpty { tell.finish() }
            return data
        }
        let task = Task { try await vault.write(contentsOf: marked, to: "n.md") }
        for await _ in taken {}
        return (task, feed)
    }

    @Test(arguments: [0, 1, 896 << 10, (896 << 10) + 1, (4 << 20) + (896 << 10), 6 << 20])
    func whatIsStreamedInIsStreamedOutOnAnotherDevice(size: Int) async throws {
        let source = stride(from: 0, to: size, by: 700_001).map { large[$0..<min($0 + 700_001, size)] }
        let (pieces, feed) = AsyncStream<Data>.makeStream()
        for piece in source { feed.yield(piece) }
        feed.finish()
        #expect(try await a.write(contentsOf: pieces, to: "n.md").size == size)
        try await pair.settle()
        #expect(try await whole(pair.b.stream("n.md")) == large.prefix(size))
    }

    @Test func writesSyncsAndAPruneGoOnBesideAStalledSource() async throws {
        let (task, feed) = try await startWrite(to: a)
        try await a.put("beside\n", at: "x.md")
        try await pair.prune()
        #expect(try await a.text() == "old\n")
        feed.finish()
        _ = try await task.value
        try await pair.settle()
        #expect(try await pair.b.note(at: "n.md").content == large)
    }

    @Test(arguments: [true, false]) func aStreamThatFailsMidwayLeavesTheOldNote(isCancelled: Bool) async throws {
        let (task, feed) = try await startWrite(to: a)
        if isCancelled { task.cancel() } else { feed.finish(throwing: Broken()) }
        let error = await #expect(throws: (any Error).self) { try await task.value }
        #expect(isCancelled ? error is CancellationError : error is Broken)
        #expect(try await a.texts() == ["n.md": "old\n"])
        #expect(try await a.status().pending == 0)
    }

    @Test func aStreamStaysWholeThoughItsNoteIsReplacedAndSynced() async throws {
        try await a.write(large, to: "n.md")
        let stream = try await a.stream("n.md")
        try await a.put("small\n", at: "n.md")
        try await pair.prune()
        #expect(try await whole(stream) == large)
    }

    @Test func streamsGoOnWhileALocalVaultConnects() async throws {
        let vault = try await pair.relay.makeLocalVault()
        try await vault.write(large.suffix(1 << 20), to: "out.bin")
        let stream = try await vault.stream("out.bin")
        let (task, feed) = try await startWrite(to: vault)
        try await vault.put("replaced\n", at: "out.bin")
        _ = try await vault.createAccount(relay: pair.relay.url, account: "ada", credential: pair.relay.credential)
        try await vault.sync()
        feed.finish()
        _ = try await task.value
        try await vault.sync()
        #expect(try await whole(stream) == large.suffix(1 << 20))
        #expect(try await pair.relay.makeDevice(of: vault).note(at: "n.md").content == large)
    }
}
