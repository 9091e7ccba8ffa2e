import Foundation
import KeyStoreFixtures
import NotewrapKeyStore
import NotewrapTestSupport
import Testing

/// The automatic choice, in an app's process whose bus and TPM are the test's own.
@Suite(.serialized, .needsSoftwareTPM) struct AutomaticTests {
    private let world: World

    init() throws { world = try World() }

    private func app(_ store: Store, _ change: (inout ProviderRecipe) -> Void = { _ in }) -> DriverProvider {
        store.relaunched { recipe in
            recipe.kind = .automatic
            recipe.directory = ""
            recipe.namespace = "org.example.Notes"
            recipe.secret = nil
            if store.tpm == nil { recipe.device = "swtpm:path=" + store.scratch["no-tpm"] }
            change(&recipe)
        }
    }

    /// The store's name, and the note.
    @discardableResult
    private func run(_ verb: String, _ name: String = "a", as app: DriverProvider) async throws -> [String] {
        let enrolment = ["create", "join"].contains(verb) ? [world.relay.url, World.password] : []
        return try await app.call(["vault", verb, world.device(name).home] + enrolment)
    }

    private func keyFiles(_ name: String = "a") throws -> [String] {
        try FileManager.default.contentsOfDirectory(atPath: world.device(name).home).filter { $0.hasSuffix(".keys") }
    }

    @Test(.needsGnomeKeyring) func keyringComesFirstAndALockedOneIsNeverPassedOverOnOpening() async throws {
        let (store, chip) = (try await Store(.secretService), try await Store(.tpm))
        let app = app(store) { $0.device = chip.recipe.device }
        #expect(try await run("create", as: app) == ["secret-service", "hello"])
        let files = try keyFiles()
        try await offload { try store.keyring?.lock() }
        await expectUnavailable("keyring is locked") { try await run("open", as: app) }
        #expect(try keyFiles() == files)
        #expect(try await run("join", "b", as: app) == ["tpm", "hello"])

        try await offload { try store.keyring?.start() }
        #expect(try await run("open", as: app) == ["secret-service", "hello"])
        #expect(try await run("open", "b", as: app) == ["tpm", "hello"])
        #expect(try await run("move", "b", as: app) == ["secret-service", "hello"])
        #expect(try keyFiles("b").count == 1)
    }

    @Test func withNoStoreItAsksForAPassphraseOrLeavesNothing() async throws {
        let store = try await Store(.file)
        await expectUnavailable("No TPM answers") { try await run("create", as: app(store)) }
        #expect(!world.scratch.exists("a-home"))
        let asking = app(store) { $0.secret = Store.passphrase }
        #expect(try await run("create", as: asking) == ["passphrase", "hello"])
        #expect(try await run("open", as: asking) == ["passphrase", "hello"])
        await expectUnavailable("is locked") { try await run("open", as: app(store)) }
    }

    @Test func appThatCanAskForAPINGetsAKeyThatNeedsOne() async throws {
        let store = try await Store(.tpm)
        #expect(try await run("create", as: app(store) { $0.tpmPIN = Store.passphrase }) == ["tpm-pin", "hello"])
        await expectUnavailable("Give its PIN") { try await run("open", as: app(store)) }
    }

    @Test func lostKeyFileIsNotReplaced() async throws {
        let store = try await Store(.tpm)
        try await run("create", as: app(store))
        for file in try keyFiles() { try FileManager.default.removeItem(atPath: world.scratch["a-home/" + file]) }
        await expectUnavailable("is gone") { try await run("open", as: app(store)) }
        #expect(try keyFiles() == [])
        #expect(!store.scratch.exists("data"))
    }

    @Test func logoutSparesOtherUsersOfTheNamespace() async throws {
        let store = try await Store(.tpm)
        let app = app(store) { $0.directory = store.recipe.directory }
        let own = try await app.loadOrCreateKey()
        try await run("create", as: app)
        try await run("join", "b", as: app)
        try await run("logout", as: app)
        #expect(try await run("open", "b", as: app) == ["tpm", "hello"])
        #expect(try await app.key(id: 1) == own)
    }

    @Test func appAndCommandOpenEachOthersVaults() async throws {
        let store = try await Store(.tpm)
        try await run("create", as: app(store))
        var device = world.device("a")
        device.environment = store.environment
        try device.json("key", "move-store", "file", "--tpm-tcti", store.recipe.device)
        #expect(try await run("open", as: app(store)) == ["file", "hello"])
    }

    @Test func withoutAVaultTheKeyFileNamesTheStore() async throws {
        let store = try await Store(.tpm)
        let app = app(store) { $0.secret = Store.passphrase }
        let key = try await app.loadOrCreateKey()
        #expect(store.scratch.exists("data/notewrap-keys/org.example.Notes.keys"))
        try await offload { store.tpm?.stop() }
        await expectUnavailable("No TPM") { try await app.loadOrCreateKey() }
        try await offload { try store.tpm?.start() }
        #expect(try await app.loadOrCreateKey() == key)
    }
}
