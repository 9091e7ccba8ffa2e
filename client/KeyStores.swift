import FoundationEssentials
import Notewrap
import NotewrapCommandLine
import NotewrapCrypto
import NotewrapKeyStore
import NotewrapSupport

/// Chooses and opens the store that keeps this device's storage key.
struct KeyStores {
    private static let keyStore: Option = Option(
        "key-store", "K", summary: "Where this device's storage key is kept: auto or file.")
    static let choosingOptions: [Option] = [keyStore]
    static let openingOptions: [Option] = []

    let session: Session
    let home: URL

    /// The provider for a new state directory, with a namespace that no other has.
    func choose() async throws -> any StorageKeyProvider {
        var name = session.arguments[Self.keyStore] ?? "auto"
        if name == "auto" {
            let question = "No protected key store is available. Keep this device's key in an unprotected file? [y/N] "
            guard try Terminal()?.ask(question).lowercased().hasPrefix("y") == true else {
                throw UsageError(
                    "No protected key store is available. To keep the key in an unprotected file, add --key-store file."
                )
            }
            name = "file"
        }
        guard name == "file" else { throw UsageError("--key-store takes auto or file.") }
        return try provider(named: name, namespace: SystemRandom().bytes(12).hex)
    }

    func provider(named name: String, namespace: String) throws -> any StorageKeyProvider {
        guard name == "file" else {
            throw VaultError(
                .keyUnavailable,
                "This vault's key is in a '\(name.printable)' key store, which this command cannot open.")
        }
        return try FileKeyProvider(directory: home, namespace: namespace)
    }
}
