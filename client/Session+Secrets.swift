import Notewrap
import NotewrapBrowser
import NotewrapCommandLine
import NotewrapCrypto
import NotewrapKeys
import NotewrapSecurityKey
import NotewrapSupport
import NotewrapSystem

/// Where credentials come from: files, authenticators or a prompt, and never the arguments themselves.
extension Session {
    private static let sources: [Option] = [
        Options.passwordFile, Options.recoveryCodeFile, Options.passkey, Options.browserPasskey,
    ]

    var namesCredential: Bool { (Self.sources + [Options.passkeyDevice]).contains(where: arguments.has) }

    /// A credential that the vault has, or with `isNew` its first one.
    ///
    /// - Parameter purpose: Completes "Your passkey is needed to …" on the browser's page.
    func credential(account: String, purpose: String, isNew: Bool = false) throws -> Credential {
        let wantsKey =
            arguments.has(Options.passkey) || (namesCredential && !Self.sources.contains(where: arguments.has))
        guard Self.sources.count(where: { $0.name == Options.passkey.name ? wantsKey : arguments.has($0) }) <= 1 else {
            throw UsageError("Give only one of \(Self.sources.map(\.spelling).joined(separator: ", ")).")
        }
        if wantsKey { return .passkey(try securityKey(device: Options.passkeyDevice, pin: Options.pinFile)) }
        if arguments.has(Options.browserPasskey) { return .passkey(browser(account: account, purpose: purpose)) }
        if let code = try secret(in: Options.recoveryCodeFile) { return .recoveryCode(try recoveryCode(code)) }
        let algorithm = try algorithm(Options.kdf)
        if isNew {
            return .password(try newPassword(from: Options.passwordFile, account: account), algorithm: algorithm)
        }
        if let password = try secret(in: Options.passwordFile) { return .password(password, algorithm: algorithm) }
        guard let terminal = Terminal() else {
            throw UsageError(
                "A credential is needed: give --password-file FILE, --recovery-code-file FILE, --passkey or --browser-passkey."
            )
        }
        let typed = try terminal.askHidden("Password or recovery code for \(account.printable): ")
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
    func withCredential<Value>(account: String, purpose: String, _ body: (Credential) async throws -> Value)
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

    func newPassword(from option: Option, account: String) throws -> String {
        let password = try secret(in: option) ?? askForNewPassword(insteadOf: option, account: account)
        warnOfStrayBlanks(inNew: password, calling: "password")
        return password
    }

    /// Whoever types the secret one day would leave them out.
    func warnOfStrayBlanks(inNew secret: String, calling noun: String) {
        if let remark = secret.strayBlankRemark(calling: "new " + noun) { console.warn(remark) }
    }

    private func askForNewPassword(insteadOf option: Option, account: String) throws -> String {
        guard let terminal = Terminal() else {
            throw UsageError("A new password is needed: give \(option.spelling) FILE.")
        }
        for _ in 0..<3 {
            let password = try terminal.askHidden("New password: ")
            do {
                try Password(password).checkStrength(account: account.lowercased())
                if try terminal.askHidden("The same again: ") == password { return password }
                console.tell("The two differ.")
            } catch let error as CredentialError {
                console.tell(error.description)
            }
        }
        throw UsageError("No password was set.")
    }

    func algorithm(_ option: Option) throws -> PasswordAlgorithm {
        guard let name = arguments[option] ?? arguments[Options.kdf] else { return .argon2id }
        guard let algorithm = PasswordAlgorithm(rawValue: name.lowercased()) else {
            throw UsageError("\(option.spelling) takes argon2id or pbkdf2.")
        }
        return algorithm
    }

    func securityKey(device: Option, pin option: Option) throws -> PasskeyManager {
        PasskeyManager(
            profile: .notewrapSecurityKey, relyingPartyName: "Notewrap",
            authenticator: try securityKeyAuthenticator(device: device, pin: option), timeout: .seconds(120))
    }

    func securityKeyAuthenticator(device: Option, pin option: Option) throws -> SecurityKeyAuthenticator {
        let given = try secret(in: option)
        return SecurityKeyAuthenticator(
            devicePath: arguments[device] ?? environmentValue("NOTEWRAP_PASSKEY_DEVICE"),
            pin: { triesLeft in
                if let given { return given }
                guard let terminal = Terminal() else {
                    throw UsageError("The security key wants its PIN: give \(option.spelling) FILE.")
                }
                return try terminal.askHidden(
                    "PIN of the security key (\(counted(triesLeft, "try", plural: "tries")) left): ")
            }, notice: { console.tell($0.description) })
    }

    func browser(account: String, purpose: String) -> PasskeyManager {
        let authenticator = BrowserAuthenticator(
            account: account, purpose: "Your passkey is needed to \(purpose).",
            announce: {
                console.tell("Continue in your browser: \($0)")
                console.tell("If no page opens, or the browser cannot read a file, paste that address into it.")
            })
        return PasskeyManager(
            profile: .notewrapBrowser, relyingPartyName: "Notewrap", authenticator: authenticator,
            timeout: .seconds(300))
    }

    /// The secret in the file that the option names. A byte order mark, line ends and blank lines are not part of it.
    func secret(in option: Option) throws -> String? {
        guard let name = arguments.values[option.name] else { return nil }
        guard name != [0x2d] || arguments.values.values.count(where: { $0 == name }) == 1 else {
            throw UsageError("Only one secret can come from standard input.")
        }
        let source = "\(name == [0x2d] ? "Standard input" : name.printable), given as \(option.spelling),"
        var bytes: Bytes = []
        defer { bytes.wipe() }
        do {
            bytes = try input(name).readAll(limit: 4 * Password.sizeLimit).decodedTextFile()
        } catch let error where error is FormatError || error is SystemError {
            throw UsageError("\(source) cannot be used: \(error).")
        }
        guard let text = String(validating: bytes, as: UTF8.self) else {
            throw UsageError("\(source) is not UTF-8. Save it as UTF-8.")
        }
        let lines = text.unicodeScalars.split { $0 == "\n" || $0 == "\r" }.map { String($0) }
        guard let first = lines.first else { throw UsageError("\(source) is empty.") }
        if option.name == Options.recoveryCodeFile.name { return text }
        let filled = lines.filter { !$0.allSatisfy(\.isWhitespace) }
        // A password with a line break could never be typed at a prompt on the day that the file is gone.
        guard filled.count <= 1 else {
            throw UsageError("\(source) has more than one line. It must hold the secret and nothing else.")
        }
        return filled.first ?? first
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
