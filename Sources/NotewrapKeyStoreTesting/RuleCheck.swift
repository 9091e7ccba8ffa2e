import FoundationEssentials
import NotewrapKeyStore
import NotewrapSupport

/// The steps that check one rule, on a provider whose namespace is empty.
struct RuleCheck: Sendable {
    private static let racerCount: Int = 16
    private static let patience: Duration = .seconds(120)

    let rule: KeyProviderContract.Rule
    let contract: KeyProviderContract
    let provider: any StorageKeyProvider
    /// For another empty namespace.
    let neighbour: any StorageKeyProvider

    func run() async throws {
        switch rule {
        case .onlyLoadOrCreateMakesTheFirstKey: try await firstKey()
        case .keysAreAddedAndRemovedOneByOne: try await furtherKeys()
        case .namespacesAreApart: try await namespaces()
        case .invalidNamespacesAreRefused: try await invalidNamespaces()
        case .racingCallersCreateOneKey: try await race()
        case .keysOutliveTheProvider: if contract.isPersistent { try await relaunch() }
        case .keyStoredBeforeACancellationIsFound: try await cancellation()
        case .failingToLoadNeverCreates: if let outage = contract.outage { try await unavailability(outage) }
        case .keysAreNeverPrinted: try await printing()
        }
    }

    private func firstKey() async throws {
        try await require(provider.key(id: 1) == nil, "key(id:) gives nil in an empty namespace")
        try await require(provider.keyIDs().isEmpty, "keyIDs() gives none in an empty namespace")
        try await require(!provider.removeKey(id: 1), "removeKey(id:) gives false in an empty namespace")
        try await requireUnavailable("createKey(id:) in an empty namespace") { try await provider.createKey(id: 1) }
        try await require(!provider.hasKeys(), "the namespace stays empty until loadOrCreateKey()")

        let key = try await provider.loadOrCreateKey()
        try require(key.id == 1, "the first key has the ID 1")
        try await require(provider.hasKeys(), "hasKeys() is true once there is a key")
        try await require(provider.loadOrCreateKey() == key, "loadOrCreateKey() gives the same key again")
        try await require(provider.key(id: 1) == key, "key(id:) gives the key that was created")
        try await require(provider.key(id: 2) == nil, "key(id:) gives nil for an unknown ID")
    }

    private func furtherKeys() async throws {
        let first = try await provider.loadOrCreateKey()
        let second = try await provider.createKey(id: 7)
        try require(second.id == 7, "createKey(id:) gives a key with that ID")
        try require(second.key != first.key, "each key has bytes of its own")
        try await require(provider.createKey(id: 7) == second, "createKey(id:) gives the key that has that ID already")
        try await require(provider.createKey(id: 1) == first, "createKey(id:) never replaces the first key")
        try await require(provider.keyIDs() == [1, 7], "keyIDs() lists every key, in ascending order")
        try await requireInvalid("createKey(id: 0)") { try await provider.createKey(id: 0) }
        try await requireUnavailable("loadOrCreateKey() with several keys") { try await provider.loadOrCreateKey() }

        try await require(provider.removeKey(id: 1), "removeKey(id:) gives true for a key that was there")
        try await require(!provider.removeKey(id: 1), "removeKey(id:) gives false the second time")
        try await requireInvalid("removeKey(id:) for the last key") { try await provider.removeKey(id: 7) }
        try await require(provider.key(id: 1) == nil, "a removed key is gone")
        try await require(provider.loadOrCreateKey() == second, "loadOrCreateKey() gives the only key, whatever its ID")
    }

    private func namespaces() async throws {
        let key = try await provider.loadOrCreateKey()
        try await require(!neighbour.hasKeys(), "a key in one namespace leaves another empty")
        let other = try await neighbour.loadOrCreateKey()
        try require(key != other, "two namespaces have different keys")
        guard let erasable = provider as? any ErasableKeyProvider else { return }
        for _ in 0..<2 { try await erasable.eraseNamespace() }
        try await require(!provider.hasKeys(), "an erased namespace is empty")
        try await require(neighbour.key(id: 1) == other, "erasing a namespace spares the others")
        try await require(provider.loadOrCreateKey() != key, "an erased key never comes back")
    }

    private func invalidNamespaces() async throws {
        for namespace in ["", "../up", "é", "a b", String(repeating: "n", count: 65)] {
            try await requireInvalid("the namespace '\(namespace)'") { try await contract.make(namespace).hasKeys() }
        }
    }

    private func race() async throws {
        let keys = try await withThrowingTaskGroup(of: StorageKey.self) { group in
            for _ in 0..<Self.racerCount { group.addTask { try await provider.loadOrCreateKey() } }
            return try await group.reduce(into: [StorageKey]()) { $0.append($1) }
        }
        let stored = try await provider.key(id: 1)
        try require(keys.allSatisfy { $0 == stored }, "callers that race all get the key that is stored")
    }

    private func relaunch() async throws {
        let first = try await provider.loadOrCreateKey()
        let later = try await contract.make(provider.namespace)
        try require(later.name == provider.name, "the name stays the same, since a vault records it")
        try await require(later.key(id: 1) == first, "a new provider has the key that an earlier one made")
        let second = try await later.createKey(id: 2)
        try await require(provider.key(id: 2) == second, "a provider sees a key that another has added")
    }

    private func cancellation() async throws {
        let creator = Task { try await provider.loadOrCreateKey() }
        let deadline = ContinuousClock.now + Self.patience
        let waiter = Task {
            while try await !provider.hasKeys(), ContinuousClock.now < deadline {
                try await Task.sleep(for: .milliseconds(1))
            }
            creator.cancel()
            return try await provider.key(id: 1)
        }
        let outcome = await creator.result
        if case .failure(let error) = outcome, !creator.isCancelled {
            waiter.cancel()
            throw error
        }
        let stored = try await waiter.value
        try require(stored != nil, "a key that hasKeys() has shown can be loaded")
        if case .success(let returned) = outcome {
            try require(returned == stored, "the key returned is the one stored")
        }
        try await require(provider.loadOrCreateKey() == stored, "a cancelled creator's key stays")
    }

    private func unavailability(_ outage: KeyProviderContract.Outage) async throws {
        let key = try await provider.loadOrCreateKey()
        try await outage(provider) {
            // A provider may remember what its user has answered, so a new one is asked.
            let asked = try await contract.isPersistent ? contract.make(provider.namespace) : provider
            try await require((try? asked.hasKeys()) != false, "a store that is out of reach does not look empty")
            try await requireUnavailable("key(id:) in an outage") { try await asked.key(id: 1) }
            try await requireUnavailable("loadOrCreateKey() in an outage") { try await asked.loadOrCreateKey() }
            try await requireUnavailable("createKey(id:) in an outage") { try await asked.createKey(id: 2) }
        }
        try await require(provider.keyIDs() == [1], "an outage adds no key and removes none")
        try await require(provider.key(id: 1) == key, "the key is the same after an outage")
    }

    private func printing() async throws {
        let bytes = try await provider.loadOrCreateKey().withUnsafeBytes { Bytes($0) }
        var shown = "\(provider) \(String(reflecting: provider))"
        dump(provider, to: &shown, maxDepth: 16, maxItems: 10_000)
        let dumped = bytes.map { "-\($0)" }.joined()
        let dense = Bytes(shown.utf8.filter { $0 != .space && $0 != .lineFeed })
        let forms = [
            bytes.hex, bytes.base64URL, Data(bytes).base64EncodedString(), "\(bytes)".filter { $0 != " " }, dumped,
        ]
        try require(forms.allSatisfy { dense.firstRange(of: $0.utf8) == nil }, "printing the provider shows no key")
    }

    private func require(_ holds: Bool, _ expectation: String) throws {
        guard holds else { throw KeyProviderContract.Violation(rule: rule, expectation: expectation) }
    }

    private func requireUnavailable<Value>(_ call: String, _ body: () async throws -> Value) async throws {
        if case .keyUnavailable = await refusal(of: body) { return }
        try require(false, "\(call) throws KeyStoreError.keyUnavailable")
    }

    private func requireInvalid<Value>(_ call: String, _ body: () async throws -> Value) async throws {
        if case .invalidRequest = await refusal(of: body) { return }
        try require(false, "\(call) throws KeyStoreError.invalidRequest")
    }

    private func refusal<Value>(of body: () async throws -> Value) async -> KeyStoreError? {
        do {
            _ = try await body()
            return nil
        } catch {
            return error as? KeyStoreError
        }
    }
}
