import Notewrap
import NotewrapCommandLine
import NotewrapKeys
import NotewrapSupport

/// Gets a credential from where the options say: a file, an authenticator or a prompt.
struct CredentialSource: Sendable {
    private static let sources: [Option] = [
        Options.passwordFile, Options.recoveryCodeFile, Options.passkey, Options.browserPasskey,
    ]

    let arguments: Arguments
    let console: Console
    var typedPIN: TypedPIN?
    /// Whether a new passkey may be what `--passkey-site` is for.
    var enrolsPasskey: Bool = false
    /// False for a vault that is known to have none, such as a shared one.
    var hasPassword: Bool = true

    var authenticators: Authenticators { Authenticators(arguments: arguments, console: console, typedPIN: typedPIN) }

    private var files: SecretFiles { SecretFiles(arguments: arguments) }

    /// Whether an option says which credential to use.
    var isNamed: Bool { (Self.sources + [Options.passkeyDevice]).contains(where: arguments.has) }

    var wantsSecurityKey: Bool {
        arguments.has(Options.passkey) || (isNamed && !Self.sources.contains(where: arguments.has))
    }

    /// What `--passkey-site` names. It is refused where no passkey would use it.
    func site() throws -> PasskeySite? {
        guard let name = arguments[Options.passkeySite] else { return nil }
        guard wantsSecurityKey || arguments.has(Options.browserPasskey) || enrolsPasskey else {
            throw UsageError("With --passkey-site, give --browser-passkey, or --passkey for a security key.")
        }
        return try PasskeySite(name)
    }

    /// The site of a passkey that is enrolled with another credential.
    func newSite() throws -> PasskeySite? {
        guard let name = arguments[Options.newPasskeySite] else { return try site() }
        guard enrolsPasskey else { throw UsageError("--new-passkey-site is for a new passkey, so leave it out.") }
        return name == "none" ? nil : try PasskeySite(name)
    }

    /// A credential that the vault has, or with `isNew` its first one.
    ///
    /// - Parameter purpose: Completes "Your passkey is needed to …" on the browser's page.
    func credential(account: String, purpose: String, isNew: Bool = false) throws -> Credential {
        let wantsKey = wantsSecurityKey
        let site: PasskeySite? = try site()
        guard Self.sources.count(where: { $0.name == Options.passkey.name ? wantsKey : arguments.has($0) }) <= 1 else {
            throw UsageError("Give only one of \(Self.sources.map(\.spelling).joined(separator: ", ")).")
        }
        if wantsKey {
            return .passkey(
                try authenticators.securityKey(device: Options.passkeyDevice, pin: Options.pinFile, site: site))
        }
        if arguments.has(Options.browserPasskey) {
            return .passkey(authenticators.browser(account: account, purpose: purpose, site: site))
        }
        if let code = try files.secret(in: Options.recoveryCodeFile) { return .recoveryCode(try recoveryCode(code)) }
        let algorithm = try algorithm(Options.kdf)
        if isNew {
            return .password(try newPassword(from: Options.passwordFile, account: account), algorithm: algorithm)
        }
        if let password = try files.secret(in: Options.passwordFile) {
            return .password(password, algorithm: algorithm)
        }
        guard let terminal = Terminal() else {
            throw UsageError(
                "A credential is needed: give --password-file FILE, --recovery-code-file FILE, --passkey or --browser-passkey."
            )
        }
        let wanted: String = hasPassword ? "Password or recovery code" : "Owner's code or recovery code"
        let typed = try terminal.askHidden("\(wanted) for \(account.printable): ")
        if let code = try? RecoveryCode(typed) { return .recoveryCode(code) }
        let groups = typed.split { $0 == "-" }
        if groups.count >= 7, groups.count(where: { $0.count == 5 }) >= 6, typed.contains(where: \.isNumber),
            typed == typed.uppercased()
        {
            return .recoveryCode(try recoveryCode(typed))
        }
        return .password(typed, algorithm: algorithm)
    }

    /// Runs `body` with a credential. If a password is refused, the error mentions `--kdf` and stray spaces.
    func use<Value>(account: String, purpose: String, _ body: (Credential) async throws -> Value)
        async throws -> Value
    {
        let credential = try credential(account: account, purpose: purpose)
        do {
            return try await body(credential)
        } catch let error as VaultError where error.code == .credentialRefused && credential.kind == .password {
            var failure = Failure(error)
            if let remark = credential.refusalRemark { failure.advice.append(remark) }
            failure.advice.append(
                try algorithm(Options.kdf) == .pbkdf2
                    ? "If the password was set without --kdf pbkdf2, leave that option out."
                    : "If the password was set with --kdf pbkdf2, give that option here too.")
            throw failure
        }
    }

    /// Runs `body` with a credential for the vault's account. One that is mistyped is asked for again.
    func use<Value>(for vault: Vault, purpose: String, _ body: (Credential) async throws -> Value) async throws -> Value
    {
        var source: CredentialSource = self
        source.hasPassword = try await vault.credentials().contains { $0.kind == .password }
        let account: String = try await vault.status().account
        return try await console.retrying(.credentialRefused, if: !isNamed) { _ in
            try await source.use(account: account, purpose: purpose, body)
        }
    }

    func newPassword(from option: Option, account: String) throws -> String {
        let password = try files.secret(in: option) ?? askForNewPassword(insteadOf: option, account: account)
        console.warnOfStrayBlanks(inNew: password, calling: "password")
        return password
    }

    func algorithm(_ option: Option) throws -> PasswordAlgorithm {
        guard let name = arguments[option] ?? arguments[Options.kdf] else { return .argon2id }
        guard let algorithm = PasswordAlgorithm(rawValue: name.lowercased()) else {
            throw UsageError("\(option.spelling) takes argon2id or pbkdf2.")
        }
        return algorithm
    }

    private func askForNewPassword(insteadOf option: Option, account: String) throws -> String {
        guard let terminal = Terminal() else {
            throw UsageError("A new password is needed: give \(option.spelling) FILE.")
        }
        console.tell("This password opens the vault on any device. Four or more unrelated words make a good one.")
        for _ in 0..<3 {
            let password = try terminal.askHidden("New password for the account \(account.printable): ")
            if let problem = Vault.problem(withNewPassword: password, account: account) {
                console.tell(problem.description)
            } else if try terminal.askHidden("The same again: ") == password {
                return password
            } else {
                console.tell("The two differ.")
            }
        }
        throw UsageError("No password was set.")
    }

    private func recoveryCode(_ text: String) throws -> RecoveryCode {
        do {
            return try RecoveryCode(text)
        } catch let error as CredentialError {
            // The file may be all that `init` printed, as text or as JSON.
            let words = text.split { !$0.isLetter && !$0.isNumber && $0 != "-" }
            if let code = words.lazy.compactMap({ try? RecoveryCode(String($0)) }).first { return code }
            throw VaultError(.credentialRefused, error.description)
        }
    }
}

extension Console {
    /// Whoever types the secret one day would leave them out.
    func warnOfStrayBlanks(inNew secret: String, calling noun: String) {
        if let remark = secret.strayBlankRemark(calling: "new " + noun) { warn(remark) }
    }
}
