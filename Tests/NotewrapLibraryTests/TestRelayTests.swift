import Foundation
import Notewrap
import NotewrapTesting
import Testing

@Suite(.timeLimit(.minutes(5))) struct TestRelayTests {
    let relay: TestRelay

    init() throws { relay = try TestRelay() }

    @Test func twoDevicesSyncAndAnotherAccountSeesNothing() async throws {
        let a = try await relay.makeVault()
        let b = try await relay.makeDevice(of: a)
        let stranger = try await relay.makeVault()
        try await a.put("one\n", at: "a.md")
        for vault in [a, b, stranger] { try await vault.sync() }
        #expect(try await b.texts() == ["a.md": "one\n"])
        #expect(try await relay.reopen(b).texts() == ["a.md": "one\n"])
        #expect(try await stranger.texts() == [:])
    }

    @Test func anOutageEndsAWaitingRequestAndThenPasses() async throws {
        let a = try await relay.makeVault()
        try await a.put("one\n", at: "a.md")
        relay.delay = .seconds(3600)
        async let waiting = failureCode { try await a.sync() }
        try await Task.sleep(for: .milliseconds(100))
        relay.isOffline = true
        #expect(try await waiting == .relayUnreachable)
        #expect(try await failureCode { try await a.sync() } == .relayUnreachable)
        relay.delay = .zero
        relay.isOffline = false
        #expect(try await a.sync().uploaded == 1)
    }

    @Test func aWatchHearsOfAnOutageAndOfItsEnd() async throws {
        let a = try await relay.makeVault()
        let b = try await relay.makeDevice(of: a)
        let link = try await relay.link(of: b)
        var events = b.watch().makeAsyncIterator()
        _ = try await events.next()
        link.isOffline = true
        while case .synced = try await events.next() {}
        try await a.put("one\n", at: "a.md")
        try await a.sync()
        #expect(try await b.texts() == [:])
        link.isOffline = false
        while try await b.texts().isEmpty { _ = try await events.next() }
        #expect(try await b.texts() == ["a.md": "one\n"])
    }

    @Test func theDelaysOfTheRelayAndOfALinkAddUp() async throws {
        let a = try await relay.makeVault()
        try await a.sync()
        relay.delay = .milliseconds(100)
        try await relay.link(of: a).delay = .milliseconds(200)
        let time = try await ContinuousClock().measure { try await a.sync() }
        #expect(time >= .milliseconds(300))
    }

    @Test func aDelayStaysWithinItsLimits() {
        relay.delay = .seconds(-1)
        #expect(relay.delay == .zero)
        relay.delay = .seconds(Int64.max)
        #expect(relay.delay == .seconds(3600))
    }

    @Test func aDeviceOnThePlainAddressSyncsButHasNoLink() async throws {
        let (a, _) = try await Vault.create(
            relay: relay.url, account: "ada", credential: relay.credential, directory: relay.makeDirectory(),
            keyProvider: InMemoryKeyProvider())
        try await a.put("one\n", at: "a.md")
        try await a.sync()
        #expect(try await relay.makeDevice(of: a).texts() == ["a.md": "one\n"])
        #expect(try await failureCode { try await relay.link(of: a) } == .invalidInput)
    }

    @Test func itLeavesNoDirectoryBehind() async throws {
        func use() async throws -> URL {
            let relay = try TestRelay()
            try await relay.makeVault().sync()
            return try relay.makeDirectory().deletingLastPathComponent()
        }
        let home = try await use()
        #expect(!FileManager.default.fileExists(atPath: home.path))
    }
}
