import Foundation
import KeyStoreFixtures
import NotewrapKeyStore
import NotewrapSupport
import NotewrapTestSupport
import Testing

typealias Kind = ProviderRecipe.Kind

/// An empty key store of one kind, with the real component behind it.
final class Store: Sendable {
    static let passphrase: String = "marble otter quietly juggles"

    /// Every kind whose component is installed. Where all are required, a missing one fails its tests.
    static let kinds: [Kind] = Kind.allCases.filter {
        let installed: [Kind: Bool] = [
            .secretService: GnomeKeyring.isAvailable, .tpm: SoftwareTPM.isAvailable, .passkey: SoftwareKey.isAvailable,
            .tpmWithPIN: SoftwareTPM.isAvailable, .automatic: SoftwareTPM.isAvailable,
        ]
        return installed[$0] != false || ProcessInfo.processInfo.environment["NOTEWRAP_TEST_REQUIRE_ALL"] != nil
    }
    static let lastingKinds: [Kind] = kinds.filter { $0 != .memory }

    let scratch: Scratch
    let recipe: ProviderRecipe
    let keyring: GnomeKeyring?
    let tpm: SoftwareTPM?
    let securityKey: SoftwareKey?
    private let kernelKeyring: ScratchKeyring = ScratchKeyring()

    init(_ kind: Kind) async throws {
        scratch = try Scratch()
        (keyring, tpm, securityKey) = try await offload {
            (
                kind == .secretService ? try GnomeKeyring() : nil,
                [.tpm, .tpmWithPIN, .automatic].contains(kind) ? try SoftwareTPM() : nil,
                kind == .passkey ? try SoftwareKey() : nil
            )
        }
        var recipe = ProviderRecipe(kind: kind, directory: scratch["keys"])
        recipe.device = tpm?.tcti ?? securityKey?.path ?? ""
        recipe.secret = kind == .passkey ? SoftwareKey.defaultPIN : Self.passphrase
        recipe.kernelKeyring = kernelKeyring.serial
        self.recipe = recipe
    }

    /// A new provider object. GLib knows one session bus for a process, so one that may use the bus is in another.
    func provider(_ change: (inout ProviderRecipe) -> Void = { _ in }) throws -> any ErasableKeyProvider {
        let other = relaunched(change)
        return [.secretService, .automatic].contains(recipe.kind) ? other : try other.recipe.make()
    }

    /// A provider that makes each call in a new process.
    func relaunched(_ change: (inout ProviderRecipe) -> Void = { _ in }) -> DriverProvider {
        var recipe = recipe
        change(&recipe)
        return DriverProvider(recipe: recipe, store: self)
    }

    var environment: [String: String] {
        ["XDG_DATA_HOME": scratch["data"], "TSS2_LOG": "all+none"]
            .merging(kernelKeyring.environment) { $1 }
            .merging(keyring?.environment ?? ["DBUS_SESSION_BUS_ADDRESS": "disabled:"]) { $1 }
    }

    var keyFile: String? { scratch.text("keys/default.keys") }

    func keyLines() throws -> [String] { try #require(keyFile).split(separator: "\n").map(String.init) }

    func setKeyLines(_ lines: [String], namespace: String = "default") throws {
        try scratch.write("keys/\(namespace).keys", lines.map { $0 + "\n" }.joined())
    }

    /// Checks that the provider gives no key, says why, and changes nothing.
    func expectRefusal(
        by provider: any StorageKeyProvider, saying words: String, sourceLocation: SourceLocation = #_sourceLocation
    ) async {
        let before = keyFile
        await expectUnavailable(words, sourceLocation: sourceLocation) { try await provider.key(id: 1) }
        await expectUnavailable(words, sourceLocation: sourceLocation) { try await provider.loadOrCreateKey() }
        await expectUnavailable(words, sourceLocation: sourceLocation) { try await provider.createKey(id: 9) }
        #expect(keyFile == before, sourceLocation: sourceLocation)
    }
}

func expectUnavailable<Value>(
    _ words: String, sourceLocation: SourceLocation = #_sourceLocation, _ body: () async throws -> Value
) async {
    let error = await #expect(throws: KeyStoreError.self, sourceLocation: sourceLocation) { _ = try await body() }
    guard let error else { return }
    #expect(error == .keyUnavailable(error.description), sourceLocation: sourceLocation)
    #expect(words.isEmpty || error.description.contains(words), sourceLocation: sourceLocation)
}

func expectInvalid<Value>(sourceLocation: SourceLocation = #_sourceLocation, _ body: () async throws -> Value) async {
    let error = await #expect(throws: KeyStoreError.self, sourceLocation: sourceLocation) { _ = try await body() }
    if let error { #expect(error == .invalidRequest(error.description), sourceLocation: sourceLocation) }
}

extension StorageKey {
    var bytes: Bytes { withUnsafeBytes { Bytes($0) } }
}
