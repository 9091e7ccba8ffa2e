import Foundation
import NotewrapKeys
import Testing

@Suite struct CacheTests {
    private actor MemoryCache: PRFCache {
        private var value: Data?

        func load() -> Data? { value }
        func save(_ value: Data) { self.value = value }
        func clear() { value = nil }
    }

    private struct BrokenCache: PRFCache, Error {
        func load() throws -> Data? { throw self }
        func save(_ value: Data) throws { throw self }
        func clear() throws { throw self }
    }

    private let authenticator = FakeAuthenticator()
    private let cache = MemoryCache()

    private func manager(_ cache: (any PRFCache)?, profile: PasskeyProfile = .notewrapBrowser) -> PasskeyManager {
        PasskeyManager(
            profile: profile, relyingPartyName: "Test", authenticator: authenticator, timeout: patience, cache: cache)
    }

    @Test func nothingIsCachedByDefault() async throws {
        let manager = manager(nil)
        let record = try await manager.createAndWrapKey(user: user(), key: sampleKey)
        #expect(try await manager.recoverKeyFromCache(wrappedKeys: [record]) == nil)
        #expect(try await manager.rewrapKeyFromCache(key: sampleKey) == nil)
    }

    @Test func cacheRecoversAndRewrapsWithNoPromptUntilCleared() async throws {
        let record = try await manager(cache).createAndWrapKey(user: user(), key: sampleKey)
        let later = manager(cache)
        let stray = try strayRecord(profile: .notewrapBrowser)
        #expect(try await later.recoverKeyFromCache(wrappedKeys: [stray, record])?.key == sampleKey)
        #expect(try await later.recoverKeyFromCache(wrappedKeys: [stray]) == nil)
        let rewrapped = try #require(try await later.rewrapKeyFromCache(key: Data(0..<32)))
        #expect(await authenticator.prompts.count == 1)

        try await later.clearLocalState()
        #expect(try await later.recoverKeyFromCache(wrappedKeys: [record]) == nil)
        #expect(try await later.recoverKey(wrappedKeys: [rewrapped]).key == Data(0..<32))
        #expect(try await later.recoverKeyFromCache(wrappedKeys: [record])?.key == sampleKey)
    }

    @Test func damagedOrForeignCacheWrapsNothing() async throws {
        _ = try await manager(cache).createAndWrapKey(user: user(), key: sampleKey)
        #expect(try await manager(cache, profile: .notewrapSecurityKey).rewrapKeyFromCache(key: sampleKey) == nil)
        let value = try #require(await cache.load())
        for index in value.indices {
            var flipped = value
            flipped[index] ^= 1
            for damaged in [flipped, value.prefix(index)] {
                await cache.save(damaged)
                #expect(try await manager(cache).rewrapKeyFromCache(key: sampleKey) == nil)
            }
        }
    }

    @Test func brokenCacheIsReportedButCostsNoCeremony() async throws {
        let manager = manager(BrokenCache())
        let record = try await manager.createAndWrapKey(user: user(), key: sampleKey)
        #expect(try await failure { try await manager.clearLocalState() }.category == .operationFailed)
        let error = try await failure { try await manager.recoverKeyFromCache(wrappedKeys: [record]) }
        #expect(error.underlyingError is BrokenCache)
    }

    @Test func answerAfterCancellationIsNeitherReturnedNorCached() async throws {
        let entered = Recorder<Bool>()
        await authenticator.interfere {
            entered.add(true)
            try? await Task.sleep(for: patience)
        }
        let task = Task { try await manager(cache).createAndWrapKey(user: user(), key: sampleKey) }
        try await until("the ceremony starts") { !entered.values.isEmpty }
        task.cancel()
        #expect(try await failure { try await task.value }.category == .cancelled)
        #expect(await cache.load() == nil)
    }

    @Test func vaultCeremoniesNeverReachTheCache() async throws {
        _ = try await manager(cache).createCredential(user: user(), excluding: [])
        _ = try await manager(cache).discoverCredentials(userName: nil, allowing: [])
        #expect(await cache.load() == nil)
    }
}
