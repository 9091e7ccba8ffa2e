import FoundationEssentials
import Glibc
import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapSupport

/// What `init` and `join` ask on a terminal. Each answer takes the place of an option.
struct EnrolmentQuestions {
    private var arguments: Arguments
    private let isNewVault: Bool
    private let terminal: Terminal
    private let console: Console

    /// The arguments, with the user's answers for the options that were left out. Whoever gave both the relay and the
    /// account knows the options, and is asked for none.
    static func completing(_ arguments: Arguments, isNewVault: Bool, console: Console) throws -> Arguments {
        guard !arguments.has(Options.relay) || !arguments.has(Options.account), let terminal = Terminal() else {
            return arguments
        }
        var questions = Self(arguments: arguments, isNewVault: isNewVault, terminal: terminal, console: console)
        if !arguments.has(Options.relay) { try questions.askForRelay() }
        if !arguments.has(Options.account) { try questions.askForAccount() }
        if isNewVault, !arguments.has(Options.invite) { try questions.askForInvite() }
        if !arguments.has(Options.folder) { try questions.askForFolder() }
        if !CredentialSource(arguments: arguments, console: console).isNamed { try questions.askForCredential() }
        return questions.arguments
    }

    private mutating func askForRelay() throws {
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
            try requireRelay(at: address)
            set(Options.relay, address)
        }
    }

    private mutating func askForAccount() throws {
        try terminal.ask(isNewVault ? "A name for your account: " : "Your account's name: ") { answer in
            if let problem = Vault.problem(withAccountName: answer) { throw UsageError(problem.description) }
            set(Options.account, answer)
        }
    }

    private mutating func askForInvite() throws {
        try terminal.ask("An invite from the relay's operator (Enter if it needs none): ") { answer in
            if !answer.isEmpty { set(Options.invite, answer) }
        }
    }

    private mutating func askForFolder() throws {
        try terminal.ask("The folder of notes to sync, or 'none' [~/Notes]: ") { answer in
            guard answer.lowercased() != "none" else { return }
            let folder = try URL(argument: Bytes(Self.expandingTilde(answer.isEmpty ? "~/Notes" : answer).utf8))
            try EnrolmentPlan.check(folder, home: arguments.home(), isNewVault: isNewVault)
            if access(folder.path, F_OK) != 0 {
                console.tell("\(folder.path.printable) is new, and will be created.")
            }
            set(Options.folder, folder.path)
        }
    }

    private mutating func askForCredential() throws {
        let first = isNewVault ? "a password" : "a password or recovery code"
        let question = "Open the vault with (1) \(first), (2) a security key or (3) a passkey in the browser [1]: "
        try terminal.ask(question) { answer in
            guard ["", "1", "2", "3"].contains(answer) else { throw UsageError("Answer 1, 2 or 3.") }
            if answer == "2" { set(Options.passkey) }
            if answer == "3" { set(Options.browserPasskey) }
        }
    }

    private mutating func set(_ option: Option, _ value: String = "") {
        arguments.values[option.name] = Bytes(value.utf8)
    }

    /// A wrong address should show now, and not after all the other answers.
    private func requireRelay(at address: String) throws {
        do {
            try Vault.requireRelay(at: address, connection: ConnectionOptions(arguments))
        } catch let error as VaultError {
            throw VaultError(
                error.code, ([error.message] + Failure.advice(for: error.cause)).joined(separator: "\n"))
        }
    }

    private func needsConsentToHTTP(_ address: String) throws -> Bool {
        do {
            _ = try ConnectionOptions(arguments).relayURL(address)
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
