import KeyStoreFixtures
import NotewrapKeyStore
import NotewrapTestSupport
import Testing

@Suite(.serialized) struct UnlockTests {
    private static let kinds: [Kind] = Store.kinds.filter { [Kind.passphrase, .passkey, .tpmWithPIN].contains($0) }

    private func lockable(
        _ store: Store, _ change: (inout ProviderRecipe) -> Void = { _ in }
    ) throws -> any LockableKeyProvider {
        try #require(store.provider(change) as? any LockableKeyProvider)
    }

    @Test(.needsKernelKeyring, arguments: kinds) func unlockServesOtherProcessesUntilLock(kind: Kind) async throws {
        let store = try await Store(kind)
        let key = try await store.provider().loadOrCreateKey()
        let (unattended, watcher) = (store.relaunched { $0.secret = nil }, try lockable(store) { $0.secret = nil })
        await store.expectRefusal(by: unattended, saying: "is locked")
        #expect(!watcher.isUnlocked)

        try await lockable(store).unlock(for: .seconds(3600))
        #expect(try await unattended.key(id: 1) == key)
        #expect(try await unattended.createKey(id: 2) == watcher.key(id: 2))
        #expect(watcher.isUnlocked)
        await expectUnavailable("is locked") { try await watcher.unlock(for: .seconds(7200)) }

        try await unattended.call(["lock"])
        #expect(!watcher.isUnlocked)
        await expectUnavailable("is locked") { try await watcher.key(id: 1) }
    }

    @Test(.needsKernelKeyring) func unlockEndsByItself() async throws {
        let store = try await Store(.passphrase)
        let provider = try lockable(store)
        _ = try await provider.loadOrCreateKey()
        for duration in [Duration.zero, .milliseconds(999), .seconds(Int64.max)] {
            await expectInvalid { try await provider.unlock(for: duration) }
        }
        try await provider.unlock(for: .seconds(1))
        try await offload { try eventually("the key expires") { !provider.isUnlocked } }
        await store.expectRefusal(by: store.relaunched { $0.secret = nil }, saying: "is locked")
    }

    @Test(arguments: kinds) func lockReachesAProcessThatAskedForItself(kind: Kind) async throws {
        let store = try await Store(kind)
        let provider = try lockable(store)
        for _ in 0..<2 {
            _ = try await provider.loadOrCreateKey()
            #expect(provider.isUnlocked)
            try await store.relaunched().call(["lock"])
            #expect(!provider.isUnlocked)
        }
    }

    @Test func wrongPassphraseIsNamedAndUnlocksNothing() async throws {
        let store = try await Store(.passphrase)
        _ = try await store.provider().loadOrCreateKey()
        for guess in ["", Store.passphrase + "!"] {
            let provider = try lockable(store) { $0.secret = guess }
            await store.expectRefusal(by: provider, saying: "passphrase is wrong")
            await expectUnavailable("passphrase is wrong") { try await provider.unlock(for: .seconds(60)) }
            #expect(!provider.isUnlocked)
        }
    }

    @Test func weakPassphraseCreatesNoKey() async throws {
        let store = try await Store(.passphrase)
        await expectInvalid { try await store.provider { $0.secret = "password1234" }.loadOrCreateKey() }
        #expect(store.keyFile == nil)
    }

    @Test(.needsSoftwareKey) func anotherSecurityKeyOpensNothing() async throws {
        let (store, other) = (try await Store(.passkey), try await Store(.passkey))
        _ = try await store.provider().loadOrCreateKey()
        await store.expectRefusal(by: try store.provider { $0.device = other.recipe.device }, saying: "passkey")
        #expect(other.securityKey?.credentialCount == 0)
    }

    @Test(.needsSoftwareKey) func oneTouchServesEveryKeyAndCaller() async throws {
        let store = try await Store(.passkey)
        _ = try await store.provider().loadOrCreateKey()
        func assertions() -> Int { store.securityKey?.log.count { $0.hasPrefix("getAssertion") } ?? 0 }
        let start = assertions()
        _ = try await store.provider().createKey(id: 2)
        let forOneCeremony = assertions() - start
        let provider = try store.provider()
        async let keys = [provider.key(id: 1), provider.key(id: 2)]
        _ = try await (provider.key(id: 2), keys)
        #expect(forOneCeremony > 0 && assertions() - start == 2 * forOneCeremony)
    }
}
