import FoundationEssentials
import Glibc
import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapKeys
import NotewrapProtocol
import NotewrapSupport

/// What `init` and `join` ask on a terminal. Each answer takes the place of an option.
struct EnrolmentQuestions {
    /// A bare word of this length is more likely a line of a link than a host's name.
    private static let pieceLength: Int = 20

    private var arguments: Arguments
    private let isNewVault: Bool
    private let terminal: Terminal
    private let trust: RelayTrust
    private let console: Console

    /// The arguments, with the user's answers for the options that were left out. Whoever gave both the relay and the
    /// account knows the options, and is asked only about an unknown key.
    static func completing(
        _ given: Arguments, isNewVault: Bool, past: RelayTrust.Past = .nothing, offer: PasskeyName? = nil,
        console: Console
    )
        throws -> Arguments
    {
        // A wrong site should show now, and not after all the answers.
        _ = try CredentialSource(arguments: given, console: console).site()
        let trust: RelayTrust = RelayTrust(past: past, console: console)
        var arguments: Arguments = try given.followingLinkFile(usesInvite: isNewVault, mayPair: !isNewVault)
        if let relay = arguments[Options.relay] { arguments = try trust.settling(relay, in: arguments) }
        let isComplete: Bool = arguments.has(Options.relay) && arguments.has(Options.account)
        guard !isComplete || arguments.pairingLink != nil, let terminal = Terminal() else { return arguments }
        var questions = Self(
            arguments: arguments, isNewVault: isNewVault, terminal: terminal, trust: trust, console: console)
        if !arguments.has(Options.relay) { try questions.askForRelay(suggesting: offer?.relay) }
        if !questions.arguments.has(Options.account) { try questions.askForAccount(suggesting: offer?.account) }
        if isNewVault, !questions.arguments.has(Options.invite) { try questions.askForInvite() }
        if !arguments.has(Options.folder) { try questions.askForFolder() }
        try questions.describeFolder()
        if !arguments.has(Options.deviceName) { try questions.askForDeviceName() }
        if questions.arguments.pairingLink != nil { return questions.arguments }
        if !CredentialSource(arguments: arguments, console: console).isNamed {
            if isNewVault { try questions.askAboutSharing() }
            try questions.askForCredential()
        }
        return questions.arguments
    }

    private mutating func askForRelay(suggesting usual: String?) throws {
        // A link whose address does not work from here. Its key tells its relay at any other.
        var stranded: Invitation?
        let link: String = isNewVault ? "An invitation link" : "A link from 'notewrap device add' on another device"
        let question: String = "\(link), or the relay's address, such as https://relay.example.org: "
        var hasBrokenLink: Bool = false
        try terminal.askForLink(usual.map { "The relay's address [\($0.printable)]: " } ?? question) { given in
            let answer: String = given.isEmpty ? usual ?? "" : given
            // As an address, it would take the invite to a name server.
            if let length = InviteLink.length(ofPiece: answer), hasBrokenLink || length >= Self.pieceLength {
                throw UsageError(
                    "That looks like a piece of a link. Paste all of the link, or start an address with https://")
            }
            if Invitation.isLink(answer) { hasBrokenLink = (try? Invitation(link: answer)) == nil }
            if PairingLink.isLink(answer) { return try follow(pairingLink: answer) }
            let pasted: Invitation? = Invitation.isLink(answer) ? try Invitation(link: answer) : nil
            if isNewVault { try pasted?.requireUnexpired() }
            let typed: String = answer.isEmpty || answer.firstRange(of: "://") != nil ? answer : "https://" + answer
            let address: String = pasted?.relay.absoluteString ?? typed
            if pasted != nil { console.tell("The link leads to \(address).") }
            try askAboutHTTP(at: address)
            do {
                arguments = try reaching(address, by: pasted ?? stranded)
            } catch let error as VaultError {
                var advice: [String] = Failure.advice(for: error.cause)
                if error.code == .relayKeyChanged { advice = Failure(error).advice }
                if pasted?.relayKey != nil, error.code == .relayUnreachable {
                    stranded = pasted
                    advice = ["If this device knows the relay by another address, type that. The link still counts."]
                }
                throw VaultError(error.code, ([error.message] + advice).joined(separator: "\n"))
            }
        }
    }

    private mutating func follow(pairingLink text: String) throws {
        guard !isNewVault else { throw UsageError("That is a pairing link. To use it: notewrap join") }
        let link: PairingLink = try PairingLink(link: text)
        try askAboutHTTP(at: link.relay.absoluteString)
        arguments = try arguments.following(link)
    }

    /// A wrong address should show now, and not after all the other answers.
    private func reaching(_ address: String, by invitation: Invitation?) throws -> Arguments {
        if let invitation { return try arguments.following(invitation, to: address) }
        var settled: Arguments = try trust.settling(address, in: arguments)
        try ConnectionOptions(settled).requireRelay(at: address)
        settled.set(Options.relay, address)
        return settled
    }

    private mutating func askAboutHTTP(at address: String) throws {
        guard try needsConsentToHTTP(address) else { return }
        console.tell("With plain HTTP, the network sees the login and can guess at the password offline.")
        guard try terminal.confirm("Is this a network that you trust, such as a VPN?", suggesting: false) else {
            throw UsageError("Then give an https:// address.")
        }
        set(Options.allowHTTP)
    }

    private mutating func askForAccount(suggesting usual: String?) throws {
        if let usual { return set(Options.account, try terminal.askForAccount(suggesting: usual)) }
        try terminal.ask(isNewVault ? "A name for your account: " : "Your account's name: ") { answer in
            if let problem = Vault.problem(withAccountName: answer) { throw UsageError(problem.description) }
            set(Options.account, answer)
        }
    }

    private mutating func askForInvite() throws {
        try terminal.askForLink("An invite from the relay's operator (Enter if it needs none): ") { answer in
            if !answer.isEmpty { set(Options.invite, try arguments.invite(in: answer)) }
        }
    }

    private mutating func askForFolder() throws {
        let name: String = console.vault ?? VaultShelf.defaultName
        let usual: String = name == VaultShelf.defaultName ? "~/Notes" : "~/" + name
        try terminal.ask("The folder of notes to sync, or 'none' [\(usual)]: ") { answer in
            guard answer.lowercased() != "none" else { return }
            let folder = try URL(argument: Bytes(Self.expandingTilde(answer.isEmpty ? usual : answer).utf8))
            try EnrolmentPlan.check(folder, home: arguments.home(), on: arguments.shelf(), isNewVault: isNewVault)
            if access(folder.path, F_OK) != 0 {
                console.tell("\(folder.path.printable) is new, and will be created.")
            }
            set(Options.folder, folder.path)
        }
    }

    private func describeFolder() throws {
        guard let folder = try arguments.values[Options.folder.name].map(URL.init(argument:)) else { return }
        let survey: FolderSurvey = try FolderSurvey(of: folder)
        for line in survey.lines { console.tell(line) }
        if !isNewVault, survey.files > 0 {
            console.tell("Its files will be merged with the vault's notes, unless the vault's own rules ignore them.")
        }
    }

    private mutating func askForDeviceName() throws {
        let usual: String = try Vault.checked(deviceName: nil)
        try terminal.ask("A name for this device [\(usual.printable)]: ") { answer in
            set(Options.deviceName, try Vault.checked(deviceName: answer.isEmpty ? usual : answer))
        }
    }

    /// A second vault is often made for that, and must then have no password.
    private mutating func askAboutSharing() throws {
        guard ![nil, VaultShelf.defaultName].contains(console.vault), !arguments.has(InitCommand.shared) else { return }
        if try terminal.confirm("Will you share this vault with another person?", suggesting: false) {
            set(InitCommand.shared)
        }
    }

    private mutating func askForCredential() throws {
        let usual = arguments.has(InitCommand.shared) ? "a code to write down" : "a password"
        let first = isNewVault ? usual : "a password or recovery code"
        let question: String =
            "Open the vault with (1) \(first), (2) a security key, (3) a passkey in the browser or (4) a web client's "
            + "passkey [1]: "
        let choice: String = try terminal.ask(question) { answer in
            guard ["", "1", "2", "3", "4"].contains(answer) else { throw UsageError("Answer 1, 2, 3 or 4.") }
            return answer
        }
        if choice == "2" { set(Options.passkey) }
        if choice == "3" || choice == "4" { set(Options.browserPasskey) }
        if choice == "4" { try askForPasskeySite() }
    }

    private mutating func askForPasskeySite() throws {
        try terminal.ask("The web client's address, such as notes.example.org: ") { answer in
            do {
                _ = try PasskeySite(answer)
            } catch let error as PasskeyError {
                throw UsageError(error.message)
            }
            set(Options.passkeySite, answer)
        }
    }

    private mutating func set(_ option: Option, _ value: String = "") { arguments.set(option, value) }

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
