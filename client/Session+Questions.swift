import FoundationEssentials
import Glibc
import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapKeys
import NotewrapProtocol
import NotewrapSupport
import NotewrapSystem

/// What `init` and `join` ask on a terminal.
extension Session {
    /// This session, with the user's answers in place of the options that were left out. Whoever gave both the relay
    /// and the account knows the options, and is asked for none.
    func askingForOptions(isNewVault: Bool) throws -> Session {
        guard !arguments.has(Options.relay) || !arguments.has(Options.account), let terminal = Terminal() else {
            return self
        }
        var answered = arguments
        func set(_ option: Option, _ value: String = "") { answered.values[option.name] = Bytes(value.utf8) }

        if !arguments.has(Options.relay) {
            try terminal.ask("The relay's address, such as https://relay.example.org: ") { answer in
                let address = answer.isEmpty || answer.firstRange(of: "://") != nil ? answer : "https://" + answer
                if try needsConsentToHTTP(address) {
                    console.tell("With plain HTTP, the network sees the login and can guess at the password offline.")
                    guard try terminal.confirm("Is this a network that you trust, such as a VPN?", suggesting: false)
                    else {
                        throw UsageError("Then give an https:// address.")
                    }
                    set(Options.allowHTTP)
                }
                try Session(arguments: answered, console: console).requireRelay(at: address)
                set(Options.relay, address)
            }
        }
        if !arguments.has(Options.account) {
            try terminal.ask(isNewVault ? "A name for your account: " : "Your account's name: ") { answer in
                guard AccountName(answer) != nil else { throw UsageError(AccountName.rule + ".") }
                set(Options.account, answer)
            }
        }
        if isNewVault, !arguments.has(Options.invite) {
            try terminal.ask("An invite from the relay's operator (Enter if it needs none): ") { answer in
                if !answer.isEmpty { set(Options.invite, answer) }
            }
        }
        if !arguments.has(Options.folder) {
            try terminal.ask("The folder of notes to sync, or 'none' [~/Notes]: ") { answer in
                guard answer.lowercased() != "none" else { return }
                let folder = try directory(Bytes(Self.expandingTilde(answer.isEmpty ? "~/Notes" : answer).utf8))
                try check(folder, isNewVault: isNewVault)
                if access(folder.path, F_OK) != 0 {
                    console.tell("\(folder.path.printable) is new, and will be created.")
                }
                set(Options.folder, folder.path)
            }
        }
        if !namesCredential {
            let first = isNewVault ? "a password" : "a password or recovery code"
            let question = "Open the vault with (1) \(first), (2) a security key or (3) a passkey in the browser [1]: "
            try terminal.ask(question) { answer in
                guard ["", "1", "2", "3"].contains(answer) else { throw UsageError("Answer 1, 2 or 3.") }
                if answer == "2" { set(Options.passkey) }
                if answer == "3" { set(Options.browserPasskey) }
            }
        }
        return Session(arguments: answered, console: console)
    }

    /// Has the user type the code back. The vault exists by now, so nothing here can fail the command.
    func confirmSaved(_ code: RecoveryCode) {
        guard !console.wantsJSON, File.standardOutput.isTerminal, let terminal = Terminal() else { return }
        do {
            try terminal.ask("To check your copy, type the recovery code from it: ") { answer in
                guard !answer.isEmpty else { throw UsageError("Save the code first. Nobody can give it to you later.") }
                guard try RecoveryCode(answer) == code else { throw UsageError("That is another recovery code.") }
            }
            console.tell("Your copy is right.")
        } catch {
            console.warn(
                "The recovery code was not confirmed. Save it now, or make another: notewrap credential add recovery-code"
            )
        }
    }

    /// A wrong address should show now, and not after all the other answers.
    private func requireRelay(at address: String) throws {
        do {
            try Vault.requireRelay(at: address, connection: connectionOptions())
        } catch let error as VaultError {
            throw VaultError(
                error.code, ([error.message] + Failure.advice(about: error.message)).joined(separator: "\n"))
        }
    }

    private func needsConsentToHTTP(_ address: String) throws -> Bool {
        do {
            _ = try relayURL(address, connectionOptions())
            return false
        } catch let error as VaultError where error.code == .insecureRelay {
            return true
        }
    }

    /// No shell has seen an answer.
    private static func expandingTilde(_ path: String) throws -> String {
        guard path == "~" || path.hasPrefix("~/") else { return path }
        guard let home = environmentValue("HOME") else { throw UsageError("HOME is not set, so give the whole path.") }
        return home + path.dropFirst()
    }
}
