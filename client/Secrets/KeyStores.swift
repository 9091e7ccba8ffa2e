import FoundationEssentials
import Glibc
import Notewrap
import NotewrapCommandLine
import NotewrapCrypto
import NotewrapKeyStore
import NotewrapPasskeyStore
import NotewrapPassphraseStore
import NotewrapSecretService
import NotewrapSupport
import NotewrapSystem
import NotewrapTPM

/// Chooses and opens the store that keeps this device's storage key.
struct KeyStores: Sendable {
    private enum Kind: String, CaseIterable {
        case secretService = "secret-service"
        case tpm, passphrase, passkey, file
    }

    static let choices: [String] = ["auto"] + Kind.allCases.map(\.rawValue)
    private static let names: String = "auto, secret-service, tpm, passphrase, passkey or file"
    private static let keyStore: Option = Option(
        "key-store", "K", summary: "Where this device's storage key is kept: \(names).")
    private static let tcti: Option = Option(
        "tpm-tcti", "TCTI", summary: "A TPM other than the system's. It is remembered.")
    static let passphraseFile: Option = Option(
        "passphrase-file", "FILE", summary: "Read the key store's passphrase from a file.")
    static let newPassphraseFile: Option = Option(
        "new-passphrase-file", "FILE", summary: "Read the new store's passphrase from a file.")
    static let choosingOptions: [Option] = [keyStore]
    static let openingOptions: [Option] = [passphraseFile, Options.passkeyDevice, Options.pinFile, tcti]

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
        try await choose(arguments[Self.keyStore] ?? "auto", tcti: arguments[Self.tcti])
    }

    /// The provider to move to, with a new namespace.
    func choose(_ name: String) async throws -> any StorageKeyProvider { try await choose(name, tcti: tcti()) }

    /// The provider that a database names. There is no fallback here: another store could only make another key.
    func provider(named name: String, namespace: String) throws -> any StorageKeyProvider {
        guard let kind = Kind(rawValue: name) else {
            throw VaultError(
                .keyUnavailable,
                "This vault's key is in a '\(name.printable)' key store, which this command cannot open.")
        }
        return try provider(kind, namespace: namespace, tcti: tcti())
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
        let namespace = SystemRandom().bytes(12).hex
        guard name != "auto" else {
            let provider = try await provider(automaticKind(tcti: tcti), namespace: namespace, tcti: tcti)
            console.tell("Key store: \(provider.summary)")
            return provider
        }
        guard let kind = Kind(rawValue: name) else {
            throw UsageError(
                "There is no key store '\(name.printable)'. --key-store and move-store take \(Self.names).")
        }
        if let reason = try await obstacle(to: kind, tcti: tcti, wasNamed: true) {
            var failure = Failure(VaultError(.keyUnavailable, reason))
            failure.advice = ["Nothing was changed. The key stores are \(Self.names)."]
            throw failure
        }
        return try provider(kind, namespace: namespace, tcti: tcti)
    }

    private func automaticKind(tcti: String?) async throws -> Kind {
        for kind in [Kind.secretService, .tpm] {
            guard let reason = try await obstacle(to: kind, tcti: tcti, wasNamed: false) else { return kind }
            console.tell("Not using \(kind.rawValue): \(reason)")
        }
        if [Self.passphraseFile, Self.newPassphraseFile].contains(where: arguments.has) { return .passphrase }
        guard let kind = try await offload({ try Terminal().map(Self.askForKind) }) else {
            throw UsageError(
                "No key store works by itself here. Choose --key-store passphrase (with --passphrase-file FILE), "
                    + "--key-store passkey, or --key-store file to leave the key unprotected.")
        }
        return kind
    }

    private static func askForKind(_ terminal: Terminal) throws -> Kind {
        printError("This device's key needs a passphrase or a passkey to protect it. In a file, it is unprotected.")
        return try terminal.ask("Keep it with passphrase, passkey or file [passphrase]: ") { answer in
            guard let kind = answer.isEmpty ? .passphrase : Kind(rawValue: answer.lowercased()),
                [.passphrase, .passkey, .file].contains(kind)
            else { throw UsageError("Answer passphrase, passkey or file.") }
            return kind
        }
    }

    /// Why the store does not work, found by trying it.
    ///
    /// - Parameter wasNamed: Whoever names a store on a terminal may have one that only works with them present.
    private func obstacle(to kind: Kind, tcti: String?, wasNamed: Bool) async throws -> String? {
        do {
            if kind == .secretService,
                try await SecretServiceKeyProvider.confirmsEachProcess(allowsUnlockDialog: isInteractive)
            {
                guard wasNamed, isInteractive else { return SecretServiceKeyProvider.confirmationProblem }
                console.warn(SecretServiceKeyProvider.confirmationProblem)
            }
            if kind == .tpm { try await TPMKeyProvider.probe(tcti: tcti) }
            return nil
        } catch KeyStoreError.keyUnavailable(let reason) {
            return reason
        }
    }

    private func provider(_ kind: Kind, namespace: String, tcti: String?) throws -> any StorageKeyProvider {
        switch kind {
        case .secretService:
            try SecretServiceKeyProvider(directory: home, namespace: namespace, allowsUnlockDialog: isInteractive)
        case .tpm: try TPMKeyProvider(directory: home, namespace: namespace, tcti: tcti)
        case .passphrase:
            try PassphraseKeyProvider(
                directory: home, namespace: namespace,
                passphrase: PassphrasePrompt(secrets: SecretFiles(arguments: arguments), console: console).remembering()
            )
        case .passkey:
            try PasskeyKeyProvider(
                directory: home, namespace: namespace,
                authenticator: StorePasskey(arguments: arguments, console: console))
        case .file: try FileKeyProvider(directory: home, namespace: namespace)
        }
    }
}
