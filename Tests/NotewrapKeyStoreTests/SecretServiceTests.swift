import NotewrapKeyStore
import NotewrapTestSupport
import Testing

@Suite(.needsGnomeKeyring) struct SecretServiceTests {
    private let store: Store
    private let keyring: GnomeKeyring
    private let provider: DriverProvider

    init() async throws {
        store = try await Store(.secretService)
        (keyring, provider) = (try #require(store.keyring), store.relaunched())
    }

    @Test func lockedKeyringCreatesNoKey() async throws {
        try await offload(keyring.lock)
        await expectUnavailable("is locked") { try await provider.loadOrCreateKey() }
        await expectUnavailable("is locked") { try await provider.call(["probe"]) }
        #expect(store.keyFile == nil)
    }

    @Test func lockedKeyringIsNamedAndWorksOnceUnlocked() async throws {
        let key = try await provider.loadOrCreateKey()
        try await offload(keyring.lock)
        await store.expectRefusal(by: provider, saying: "is locked")
        #expect(try await provider.hasKeys())
        try await offload(keyring.start)
        #expect(try await provider.loadOrCreateKey() == key)
    }

    @Test func dialogThatCannotBeShownLeavesTheKeyringLocked() async throws {
        _ = try await provider.loadOrCreateKey()
        try await offload(keyring.lock)
        await expectUnavailable("is locked") { try await store.relaunched { $0.allowsUnlockDialog = true }.key(id: 1) }
    }

    @Test func deletedItemIsNamedAndNotReplaced() async throws {
        _ = try await provider.loadOrCreateKey()
        try await offload { _ = try keyring.deleteItems() }
        await store.expectRefusal(by: provider, saying: "was deleted")
        #expect(try await offload(keyring.items) == [])
    }

    @Test func missingServiceIsNamedAndDoesNotPreventErasing() async throws {
        _ = try await provider.loadOrCreateKey()
        try await offload(keyring.stop)
        await store.expectRefusal(by: provider, saying: "No Secret Service")
        await expectUnavailable("No Secret Service") { try await provider.call(["probe"]) }
        try await provider.eraseNamespace()
        #expect(store.keyFile == nil)
    }

    @Test func serviceThatHangsIsGivenUpOn() async throws {
        _ = try await provider.loadOrCreateKey()
        keyring.freeze()
        await expectUnavailable("did not answer") { try await provider.key(id: 1) }
    }

    @Test func probingRemovingAndErasingLeaveNoItem() async throws {
        try await provider.call(["probe"])
        _ = (try await provider.loadOrCreateKey(), try await provider.createKey(id: 2))
        _ = try await provider.removeKey(id: 1)
        #expect(try await offload(keyring.items).count == 1)
        try await provider.eraseNamespace()
        #expect(try await offload(keyring.items) == [])
    }

    @Test func keyFileDefaultsToTheDataDirectory() async throws {
        _ = try await store.relaunched { $0.directory = "" }.loadOrCreateKey()
        #expect(store.scratch.exists("data/notewrap-keys/default.keys"))
    }
}
