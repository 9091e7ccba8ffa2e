// Makes one call to a key provider, for tests and benchmarks that need a process of their own.
// The provider's recipe comes on standard input. Keys are printed, so this is for throwaway keys only.
import FoundationEssentials
import Glibc
import KeyStoreFixtures
import Notewrap
import NotewrapKeyStore
import NotewrapSecretService
import NotewrapSupport

func show(_ key: StorageKey?) { if let key { print(key.id, key.withUnsafeBytes { Bytes($0).hex }) } }

let arguments = Array(CommandLine.arguments.dropFirst()) + ["", "", ""]
let number = Int(arguments[1]) ?? 0
do {
    let provider = try JSONDecoder().decode(ProviderRecipe.self, from: Data((readLine() ?? "").utf8)).make()
    func sealedFile() throws -> SealedFile { try SealedFile(at: URL(filePath: arguments[1]), provider: provider) }
    switch arguments[0] {
    case "loadOrCreate": show(try await provider.loadOrCreateKey())
    case "race": try await provider.raceToCreate().forEach(show)
    case "key": show(try await provider.key(id: number))
    case "hasKeys": print(try await provider.hasKeys())
    case "keyIDs": for id in try await provider.keyIDs() { print(id) }
    case "create": show(try await provider.createKey(id: number))
    case "remove": print(try await provider.removeKey(id: number))
    case "erase": try await provider.eraseNamespace()
    case "lock": try await (provider as? any LockableKeyProvider)?.lock()
    case "probe": try await SecretServiceKeyProvider.probe()
    case "seal": try await sealedFile().seal(contentsOf: URL(filePath: arguments[2]))
    case "open": try await sealedFile().open(to: URL(filePath: arguments[2]))
    case "vault": try await VaultCall(arguments: Array(arguments.dropFirst()), keys: provider).run()
    default: exit(1)
    }
} catch KeyStoreError.invalidRequest(let message) {
    print(message)
    exit(2)
} catch KeyStoreError.keyUnavailable(let message) {
    print(message)
    exit(3)
} catch let error as VaultError {
    print(error.message)
    exit(error.code == .keyUnavailable ? 3 : 2)
}
