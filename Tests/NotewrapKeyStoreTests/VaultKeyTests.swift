import Foundation
import Notewrap
import NotewrapKeyStore
import NotewrapTestSupport
import Synchronization
import Testing

/// Passes calls on until its budget is spent, then fails them all, as a process that died would.
private final class Failing: ErasableKeyProvider {
    let inner: InMemoryKeyProvider
    let budget: Mutex<Int> = Mutex(.max)
    let name: String = "failing"
    let protection: KeyProtection = .none

    init(_ namespace: String) throws { inner = try InMemoryKeyProvider(namespace: namespace) }

    var namespace: String { inner.namespace }

    func loadOrCreateKey() async throws -> StorageKey { try await step(inner.loadOrCreateKey) }
    func key(id: Int) async throws -> StorageKey? { try await inner.key(id: id) }
    func hasKeys() async throws -> Bool { try await inner.hasKeys() }
    func createKey(id: Int) async throws -> StorageKey { try await step { try await inner.createKey(id: id) } }
    func removeKey(id: Int) async throws -> Bool { try await step { try await inner.removeKey(id: id) } }
    func eraseNamespace() async throws { try await step(inner.eraseNamespace) }

    /// A call can fail before it takes effect, or after.
    private func step<Value>(_ call: () async throws -> Value) async throws -> Value {
        try spend()
        let value = try await call()
        try spend()
        return value
    }

    private func spend() throws {
        try budget.withLock {
            guard $0 > 0 else { throw KeyStoreError.keyUnavailable("The store went away.") }
            $0 -= 1
        }
    }
}

@Suite(.serialized) struct VaultKeyTests {
    private let note: Data = Data("only here".utf8)

    private func vault(in world: World, _ provider: any StorageKeyProvider) async throws -> (Vault, URL) {
        let directory = URL(filePath: world.scratch["state"])
        let vault = try await Vault.create(
            relay: #require(URL(string: world.relay.url)), account: "ada", credential: .password(World.password),
            directory: directory, keyProvider: provider
        ).vault
        try await vault.write(note, to: "note.md", basedOn: nil)
        return (vault, directory)
    }

    @Test(arguments: 0..<4) func rotationInterruptedAtAnyStepResumes(budget: Int) async throws {
        let (world, provider) = (try World(), try Failing("one"))
        let (first, directory) = try await vault(in: world, provider)
        provider.budget.withLock { $0 = budget }
        await #expect(throws: VaultError.self) { try await first.rotateStorageKey() }
        provider.budget.withLock { $0 = .max }

        let second = try await Vault.open(directory: directory, keyProvider: provider)
        #expect(try await second.note(at: "note.md").content == note)
        #expect(try await second.rotateStorageKey() == 2)
        #expect(try await provider.inner.keyIDs() == [2])
        #expect(try await first.note(at: "note.md").content == note)
        #expect(try await !first.hasUnfinishedKeyChange)
        withExtendedLifetime(world) {}
    }

    @Test(arguments: (0..<6).map { (Int.max, $0) } + (0..<2).map { ($0, Int.max) })
    func moveInterruptedAtAnyStepResumes(sourceBudget: Int, targetBudget: Int) async throws {
        let (world, source, target) = (try World(), try Failing("source"), try Failing("target"))
        let (first, directory) = try await vault(in: world, source)
        source.budget.withLock { $0 = sourceBudget }
        target.budget.withLock { $0 = targetBudget }
        await #expect(throws: VaultError.self) { try await first.moveStorageKey(to: target) }
        for provider in [source, target] { provider.budget.withLock { $0 = .max } }

        let second = try await Vault.open(directory: directory) { $1 == "source" ? source : target }
        #expect(try await second.hasUnfinishedKeyChange)
        #expect(try await second.moveStorageKey(to: target) == 2)
        #expect(try await [source.inner.keyIDs(), target.inner.keyIDs()] == [[], [2]])
        #expect(try await second.note(at: "note.md").content == note)
        withExtendedLifetime(world) {}
    }

    @Test func moveNeverTakesOverANamespaceInUse() async throws {
        let (world, target) = (try World(), try InMemoryKeyProvider(namespace: "used"))
        let (vault, key) = (try await vault(in: world, InMemoryKeyProvider()).0, try await target.loadOrCreateKey())
        await #expect(throws: VaultError.self) { try await vault.moveStorageKey(to: target) }
        #expect(try await target.loadOrCreateKey() == key)
        withExtendedLifetime(world) {}
    }

    @Test(.needsKernelKeyring) func openVaultLetsGoOfItsKeysWhenLocked() async throws {
        let (world, store) = (try World(), try await Store(.passphrase))
        let (first, directory) = try await vault(in: world, store.provider())
        try await first.unlock(for: .seconds(3600))
        let unattended = try await Vault.open(directory: directory, keyProvider: store.provider { $0.secret = nil })
        let held = try await unattended.read { Weak($0.log.keys) }
        try await first.lock()
        let error = await #expect(throws: VaultError.self) { try await unattended.note(at: "note.md") }
        #expect(error?.code == .keyUnavailable)
        #expect(held.keys == nil)
        try await first.unlock(for: .seconds(3600))
        #expect(try await unattended.note(at: "note.md").content == note)
        withExtendedLifetime((world, store)) {}
    }
}

private struct Weak: @unchecked Sendable {
    weak var keys: EpochKeys?

    init(_ keys: EpochKeys) { self.keys = keys }
}
