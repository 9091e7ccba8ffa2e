import Foundation
import NotewrapKeyStore
import NotewrapKeyStoreTesting
import Testing

/// An author's provider with one fault, in public API alone.
private struct Faulty: StorageKeyProvider, CustomStringConvertible {
    let fault: KeyProviderContract.Rule?
    let inner: InMemoryKeyProvider
    let name: String = "faulty"
    let protection: KeyProtection = .none
    var description: String = ""

    var namespace: String { inner.namespace }

    func loadOrCreateKey() async throws -> StorageKey {
        let isFirst = try await !hasKeys()
        let key = try await inner.loadOrCreateKey()
        let losesFirst = fault == .racingCallersCreateOneKey || fault == .keyStoredBeforeACancellationIsFound
        return isFirst && losesFirst ? try StorageKey(id: 1, bytes: Data(0..<32)) : key
    }

    func key(id: Int) async throws -> StorageKey? {
        if fault == .onlyLoadOrCreateMakesTheFirstKey { return try await inner.loadOrCreateKey() }
        return fault == .failingToLoadNeverCreates ? try? await inner.key(id: id) : try await inner.key(id: id)
    }

    func keyIDs() async throws -> [Int] {
        try await fault == .keysAreAddedAndRemovedOneByOne ? inner.keyIDs().reversed() : inner.keyIDs()
    }

    func hasKeys() async throws -> Bool { try await inner.hasKeys() }
    func createKey(id: Int) async throws -> StorageKey { try await inner.createKey(id: id) }
    func removeKey(id: Int) async throws -> Bool { try await inner.removeKey(id: id) }
}

@Suite struct PublishedContractTests {
    private func contract(fault: KeyProviderContract.Rule?) throws -> KeyProviderContract {
        let shared = try InMemoryKeyProvider()
        let outage: KeyProviderContract.Outage = { provider, body in
            (provider as? Faulty)?.inner.isAvailable = false
            try await body()
            (provider as? Faulty)?.inner.isAvailable = true
        }
        return KeyProviderContract(isPersistent: fault == .keysOutliveTheProvider, whileUnavailable: outage) { name in
            let ignoresName = fault == .namespacesAreApart || fault == .invalidNamespacesAreRefused
            var provider = Faulty(fault: fault, inner: ignoresName ? shared : try InMemoryKeyProvider(namespace: name))
            if fault == .keysAreNeverPrinted {
                provider.description = try await provider.loadOrCreateKey().withUnsafeBytes { "\(Array($0))" }
            }
            return provider
        }
    }

    @Test func soundProviderPasses() async {
        await #expect(throws: Never.self) { try await contract(fault: nil).checkAll() }
    }

    @Test(arguments: KeyProviderContract.Rule.allCases)
    func eachRuleCatchesItsFault(rule: KeyProviderContract.Rule) async {
        let violation = await #expect(throws: KeyProviderContract.Violation.self) {
            try await contract(fault: rule).check(rule)
        }
        #expect(violation?.rule == rule)
    }
}
