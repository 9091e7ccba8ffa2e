import FoundationEssentials
import Glibc
import Notewrap
import NotewrapAutomaticStore
import NotewrapCommandLine
import NotewrapCrypto
import NotewrapKeyStore
import NotewrapSecretService
import NotewrapSupport
import NotewrapSystem
import NotewrapTPM

/// Chooses and opens the store that keeps this device's storage key.
struct KeyStores: Sendable {
    static let choices: [String] = ["auto"] + KeyStoreKind.allCases.map(\.rawValue)
    private static let names: String = "auto, secret-service, tpm, tpm-pin, passphrase, passkey or file"
    private static let keyStore: Option = Option(
        "key-store", "K", summary: "Where this device's storage key is kept: \(names).")
    private static let tcti: Option = Option(
        "tpm-tcti", "TCTI", summary: "A TPM other than the system's. It is remembered.")
    static let passphraseFile: Option = Option(
        "passphrase-file", "FILE", summary: "Read the key store's passphrase from a file.")
    static let newPassphraseFile: Option = Option(
        "new-passphrase-file", "FILE", summary: "Read the new store's passphrase from a file.")
    static let tpmPINFile: Option = Option("tpm-pin-file", "FILE", summary: "Read a tpm-pin store's PIN from a file.")
    static let newTPMPINFile: Option = Option(
        "new-tpm-pin-file", "FILE", summary: "Read the new store's PIN from a file.")
    static let choosingOptions: [Option] = [keyStore]
    static let openingOptions: [Option] = [passphraseFile, tpmPINFile, Options.passkeyDevice, Options.pinFile, tcti]

    private static let noPIN: UsageError = UsageError(
        "The store tpm has no PIN. For a key that needs one, name tpm-pin.")
    private static let tctiFile: Bytes = Bytes("tpm-tcti".utf8)

    let home: URL
    private let arguments: Arguments
    private let console: Console

    init(arguments: Arguments, console: Console) throws {
        home = try arguments.home()
        self.arguments = arguments
        self.console = console
    }

    /// The TPM libraries would print their own errors beside ours. Call before there is a second thread.
    static func silenceLibraries() { setenv("TSS2_LOG", "all+none", 0) }

    /// The provider for a new state directory, with a namespace that no other has.
    func choose() async throws -> any StorageKeyProvider {
        let name = arguments[Self.keyStore] ?? "auto"
        guard name != KeyStoreKind.tpm.rawValue || !arguments.has(Self.tpmPINFile) else { throw Self.noPIN }
        return try await choose(name, tcti: arguments[Self.tcti])
    }

    /// The provider to move to, with a new namespace.
    func choose(_ name: String) async throws -> any StorageKeyProvider { try await choose(name, tcti: tcti()) }

    /// The provider that a database names.
    func provider(named name: String, namespace: String) throws -> any StorageKeyProvider {
        try catalog(tcti: tcti()).provider(named: name, namespace: namespace)
    }

    /// The provider that the state directory names. It asks the user nothing.
    func current() async throws -> any StorageKeyProvider {
        try await Vault.keyProvider(of: home, choose: provider(named:namespace:))
    }

    /// Keeps `--tpm-tcti` for later commands. Call once the vault has opened, so that a wrong one is not kept.
    func rememberOptions() throws {
        guard let given = arguments[Self.tcti], try given != rememberedTCTI() else { return }
        _ = try TPMAddress(given)
        try Directory(path: home.path).replace(
            Self.tctiFile, with: Bytes(given.utf8), via: Self.tctiFile + Bytes(".\(getpid())".utf8))
    }

    func forgetOptions() { try? Directory(path: home.path).remove(Self.tctiFile) }

    private func tcti() throws -> String? { try arguments[Self.tcti] ?? rememberedTCTI() }

    private func rememberedTCTI() throws -> String? {
        try unless(ENOENT) { try Directory(path: home.path).open(Self.tctiFile).read(upTo: 256).text }
    }

    private var isInteractive: Bool { File.standardInput.isTerminal }

    private func choose(_ name: String, tcti: String?) async throws -> any StorageKeyProvider {
        _ = try TPMAddress(tcti)
        let catalog = catalog(tcti: tcti)
        let namespace = SystemRandom().bytes(12).hex
        guard name != "auto" else {
            let provider = try await catalog.provider(automaticKind(in: catalog), namespace: namespace)
            console.tell("Key store: \(provider.summary)")
            return provider
        }
        guard let kind = KeyStoreKind(rawValue: name) else {
            throw UsageError(
                "There is no key store '\(name.printable)'. --key-store and move-store take \(Self.names).")
        }
        guard kind != .tpm || !arguments.has(Self.newTPMPINFile) else { throw Self.noPIN }
        try await requireWorking(kind, in: catalog)
        return try catalog.provider(kind, namespace: namespace)
    }

    private func automaticKind(in catalog: KeyStoreCatalog) async throws -> KeyStoreKind {
        if let kind = try await catalog.firstUnattended(passOver: { console.tell("Not using \($0.rawValue): \($1)") }) {
            return kind == .tpm && [Self.tpmPINFile, Self.newTPMPINFile].contains(where: arguments.has)
                ? .tpmWithPIN : kind
        }
        if [Self.passphraseFile, Self.newPassphraseFile].contains(where: arguments.has) { return .passphrase }
        guard let kind = try await offload({ try Terminal().map(Self.askForKind) }) else {
            throw UsageError(
                "No key store works by itself here. Choose --key-store passphrase (with --passphrase-file FILE), "
                    + "--key-store passkey, or --key-store file to leave the key unprotected.")
        }
        return kind
    }

    private static func askForKind(_ terminal: Terminal) throws -> KeyStoreKind {
        printError(
            "This device encrypts its copy of the vault with a key of its own, and has no keyring or TPM to keep it in.\n"
                + "A passphrase or a passkey can protect that key. In a file it is unprotected, but needs no unlocking."
        )
        return try terminal.ask("Keep it with passphrase, passkey or file [passphrase]: ") { answer in
            guard let kind = answer.isEmpty ? .passphrase : KeyStoreKind(rawValue: answer.lowercased()),
                [.passphrase, .passkey, .file].contains(kind)
            else { throw UsageError("Answer passphrase, passkey or file.") }
            return kind
        }
    }

    /// Whoever names a store on a terminal may have one that only works with them present.
    private func requireWorking(_ kind: KeyStoreKind, in catalog: KeyStoreCatalog) async throws {
        do {
            guard try await catalog.wantsConfirmation(kind) else { return }
            guard isInteractive else {
                throw KeyStoreError.keyUnavailable(SecretServiceKeyProvider.confirmationProblem)
            }
            console.warn(SecretServiceKeyProvider.confirmationProblem)
        } catch KeyStoreError.keyUnavailable(let reason) {
            var failure = Failure(VaultError(.keyUnavailable, reason))
            failure.advice = ["Nothing was changed. The key stores are \(Self.names)."]
            throw failure
        }
    }

    private func catalog(tcti: String?) -> KeyStoreCatalog {
        let secrets = SecretFiles(arguments: arguments)
        var catalog = KeyStoreCatalog(directory: home, tcti: tcti)
        catalog.allowsUnlockDialog = isInteractive
        catalog.passphrase = PassphrasePrompt(secrets: secrets, console: console).remembering()
        catalog.tpmPIN = TPMPINPrompt(secrets: secrets, console: console).remembering()
        catalog.authenticator = StorePasskey(arguments: arguments, console: console)
        return catalog
    }
}
