import Foundation
import KeyStoreFixtures
import NotewrapCrypto
import NotewrapKeyStore
import NotewrapKeyStoreTesting
import NotewrapSupport
import NotewrapTestSupport
import Synchronization
import Testing

/// What every provider promises. One case runs at a time, since each may start a service and sixteen processes.
@Suite(.serialized) struct ContractTests {
    @Test(arguments: Store.kinds) func providerKeepsThePublishedContract(kind: Kind) async throws {
        let store = try await Store(kind)
        let isUserAway = Mutex(false)
        let outage: KeyProviderContract.Outage = { provider, body in
            let memory = provider as? InMemoryKeyProvider
            memory?.isAvailable = false
            isUserAway.withLock { $0 = true }
            try await offload { try store.keyring?.lock() }
            if kind != .tpmWithPIN { try await offload { store.tpm?.stop() } }
            try await body()
            try await offload { try store.keyring?.start() }
            if kind != .tpmWithPIN { try await offload { try store.tpm?.start() } }
            isUserAway.withLock { $0 = false }
            memory?.isAvailable = true
        }
        let contract = KeyProviderContract(
            isPersistent: kind != .memory, whileUnavailable: kind == .file ? nil : outage
        ) {
            namespace in
            try store.provider { recipe in
                recipe.namespace = namespace
                if isUserAway.withLock({ $0 }) { recipe.secret = nil }
            }
        }
        try await contract.checkAll()
    }

    @Test(arguments: Store.lastingKinds) func nothingIsWrittenUntilTheFirstKey(kind: Kind) async throws {
        let store = try await Store(kind)
        let provider = try store.provider()
        #expect(try await provider.key(id: 1) == nil)
        #expect(try await !provider.removeKey(id: 1))
        await expectUnavailable("needs a first") { try await provider.createKey(id: 1) }
        #expect(!store.scratch.exists("keys"))
    }

    /// The contract races these in processes of their own.
    @Test(arguments: Store.kinds.filter { $0 == .secretService || $0 == .automatic })
    func sixteenThreadsCreateOneKey(kind: Kind) async throws {
        let store = try await Store(kind)
        let keys = try await store.relaunched().keys("race")
        #expect(try await keys == Array(repeating: store.provider().loadOrCreateKey(), count: 16))
    }

    @Test(arguments: Store.lastingKinds) func sixteenProcessesCreateOneKey(kind: Kind) async throws {
        let store = try await Store(kind)
        let keys = try await store.relaunched().raceToCreate()
        #expect(try await keys == Array(repeating: store.provider().loadOrCreateKey(), count: 16))
        if let keyring = store.keyring { #expect(try await offload { try keyring.items().count } == 1) }
        if let securityKey = store.securityKey { #expect(securityKey.credentialCount == 1) }
    }

    @Test(arguments: Store.lastingKinds) func keysSurviveARelaunch(kind: Kind) async throws {
        let store = try await Store(kind)
        let first = try await store.provider().loadOrCreateKey()
        let second = try await store.relaunched().createKey(id: 2)
        try await offload {
            try store.keyring?.start()
            try store.tpm?.start()
            try store.securityKey?.plugIn()
        }
        #expect(try await store.relaunched().key(id: 1) == first)
        #expect(try await store.provider().key(id: 2) == second)
    }

    @Test(arguments: Store.kinds) func keyBytesAreNeverShownOrStoredInTheClear(kind: Kind) async throws {
        let store = try await Store(kind)
        let provider = try store.provider()
        let key = try await provider.loadOrCreateKey()
        var shown = "\(key) \(String(reflecting: key)) \(provider) \(store.keyFile ?? "")"
        dump(key, to: &shown)
        for form in [key.bytes.hex, key.bytes.base64URL, "\(key.bytes)"] { #expect(!shown.contains(form)) }
        guard kind != .memory else { return }
        let entry = try #require(Bytes(base64URL: String(store.keyLines()[1].dropFirst(2))))
        #expect(!entry.hex.contains(key.bytes.hex))
        for (name, mode) in [("keys", 0o700), ("keys/default.keys", 0o600)] {
            let attributes = try FileManager.default.attributesOfItem(atPath: store.scratch[name])
            #expect(attributes[.posixPermissions] as? Int == mode)
        }
    }

    @Test(arguments: Store.lastingKinds) func damagedFileIsRefusedAndLeftAlone(kind: Kind) async throws {
        let store = try await Store(kind)
        let provider = try store.provider()
        _ = try await provider.loadOrCreateKey()
        let (good, lines) = (try #require(store.keyFile), try store.keyLines())
        let damaged = [
            "", lines[0] + "\n", String(good.dropLast()), good + "\n", good + lines[1] + "\n", good + "2\n",
            good + "02 a\n", good.replacingOccurrences(of: "keys 1", with: "keys 0"),
        ]
        for contents in damaged {
            try store.scratch.write("keys/default.keys", contents)
            await store.expectRefusal(by: provider, saying: "cannot be used")
            await expectUnavailable("cannot be used") { try await provider.hasKeys() }
        }
        try FileManager.default.removeItem(atPath: store.scratch["keys/default.keys"])
        try FileManager.default.createSymbolicLink(
            atPath: store.scratch["keys/default.keys"], withDestinationPath: "nowhere")
        await store.expectRefusal(by: provider, saying: "cannot be used")
    }

    @Test(arguments: Store.lastingKinds) func damagedEntryFailsAloneAndIsCarriedAlong(kind: Kind) async throws {
        let store = try await Store(kind)
        let provider = try store.provider()
        let first = try await provider.loadOrCreateKey()
        _ = try await provider.createKey(id: 2)
        var lines = try store.keyLines()
        lines[2] = String(lines[2].dropLast(9)) + " \r\u{1}é"
        try store.setKeyLines(lines)

        await expectUnavailable("key 2 in it is damaged") { try await provider.key(id: 2) }
        await expectUnavailable("key 2 in it is damaged") { try await provider.createKey(id: 2) }
        await expectInvalid { try await provider.removeKey(id: 1) }
        #expect(try await provider.key(id: 1) == first)
        _ = try await provider.createKey(id: 3)
        #expect(try await provider.removeKey(id: 1))
        #expect(try store.keyLines()[1] == lines[2])
    }

    @Test(arguments: Store.lastingKinds, [false, true])
    func movedEntryDoesNotOpen(kind: Kind, mendingItsChecksum: Bool) async throws {
        let store = try await Store(kind)
        _ = try await store.provider().loadOrCreateKey()
        let lines = try store.keyLines()
        let entry = try #require(Bytes(base64URL: String(lines[1].dropFirst(2))))
        for (namespace, id) in [("default", 2), ("other", 1)] {
            let moved = mendingItsChecksum ? checksummed(entry.dropLast(8), namespace: namespace, id: id) : entry
            let header = lines[0].replacingOccurrences(of: "default", with: namespace)
            try store.setKeyLines([header, "\(id) \(moved.base64URL)"], namespace: namespace)
            await expectUnavailable("") { try await store.provider { $0.namespace = namespace }.key(id: id) }
        }
    }

    @Test(arguments: Store.lastingKinds) func malformedEntryWithAGoodChecksumIsRefused(kind: Kind) async throws {
        let store = try await Store(kind)
        _ = try await store.provider().loadOrCreateKey()
        let lines = try store.keyLines()
        let wrapped = Bytes(try #require(Bytes(base64URL: String(lines[1].dropFirst(2)))).dropLast(8))
        let flipped = wrapped.dropLast() + [~wrapped[wrapped.count - 1]]
        for bad in [[], [0], Bytes(repeating: 0xff, count: 300), Bytes(wrapped.dropLast()), Bytes(flipped)] {
            try store.setKeyLines([lines[0], "1 " + checksummed(bad, namespace: "default", id: 1).base64URL])
            await expectUnavailable("") { try await store.relaunched().key(id: 1) }
        }
    }
}

private func checksummed(_ wrapped: some Sequence<UInt8>, namespace: String, id: Int) -> Bytes {
    let binding = labelled("storage-key", [Bytes(namespace.utf8), id.encoded])
    return Bytes(wrapped) + Digest(of: binding + wrapped).bytes.prefix(8)
}
