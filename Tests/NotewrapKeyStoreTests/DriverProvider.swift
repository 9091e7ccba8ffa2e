import Foundation
import KeyStoreFixtures
import NotewrapKeyStore
import NotewrapSupport
import NotewrapTestSupport
import Testing

/// Passes each call to a new `key-store-driver` process.
struct DriverProvider: ErasableKeyProvider {
    let recipe: ProviderRecipe
    let store: Store
    let protection: KeyProtection = .none

    var name: String { recipe.kind.rawValue }
    var namespace: String { recipe.namespace }

    func loadOrCreateKey() async throws -> StorageKey { try #require(await keys("loadOrCreate").first) }
    func key(id: Int) async throws -> StorageKey? { try await keys("key", "\(id)").first }
    func hasKeys() async throws -> Bool { try await call(["hasKeys"]) == ["true"] }
    func keyIDs() async throws -> [Int] { try await call(["keyIDs"]).compactMap { Int($0) } }
    func createKey(id: Int) async throws -> StorageKey { try #require(await keys("create", "\(id)").first) }
    func removeKey(id: Int) async throws -> Bool { try await call(["remove", "\(id)"]) == ["true"] }
    func eraseNamespace() async throws { try await call(["erase"]) }

    func keys(_ arguments: String...) async throws -> [StorageKey] {
        try await call(arguments).map { line in
            let fields = line.split(separator: " ").map(String.init)
            return try StorageKey(id: #require(Int(fields[0])), bytes: Data(#require(Bytes(hex: fields[1]))))
        }
    }

    @discardableResult
    func call(_ arguments: [String]) async throws -> [String] {
        let input = Bytes(try JSONEncoder().encode(recipe))
        let result = try await offload {
            try Subprocess.run(
                [Subprocess.product("key-store-driver")] + arguments, input: input, environment: store.environment)
        }
        if result.status == 2 { throw KeyStoreError.invalidRequest(result.text) }
        if result.status == 3 { throw KeyStoreError.keyUnavailable(result.text) }
        #expect(result.errors == "")
        return try result.checked().text.split(separator: "\n").map(String.init)
    }
}
