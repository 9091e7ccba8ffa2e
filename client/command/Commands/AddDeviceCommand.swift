import FoundationEssentials
import Notewrap
import NotewrapCommandLine
import NotewrapSupport

/// `device add`.
struct AddDeviceCommand: Sendable {
    static let readOnly: Option = Option("read-only", summary: "The new device gets every change, and can send none.")
    static let yes: Option = Option("yes", summary: "Add the first device that answers, without asking.")
    static let address: Option = Option(
        "address", "URL", summary: "The relay's address for the link, if the new device knows it by another.")
    static let options: [Option] = [readOnly, LinkDisplay.file, yes, address, LinkDisplay.webClient]

    let arguments: Arguments
    let console: Console
    let opener: VaultOpener
    let credentials: CredentialSource

    func run() async throws {
        guard arguments.has(Self.yes) || Terminal() != nil else {
            throw UsageError("With no terminal to ask on, give --yes. Whoever answers the link first is then added.")
        }
        let display: LinkDisplay = try LinkDisplay(arguments: arguments, console: console)
        defer { display.removeFile() }
        let address: URL? = try arguments[Self.address].map { text in
            var anywhere: ConnectionOptions = ConnectionOptions()
            anywhere.allowsHTTP = true
            return try anywhere.relayURL(text)
        }
        let vault: Vault = try await opener.openConnected()
        let added: MemberInfo? = try await credentials.use(for: vault, purpose: "add a device") { credential in
            try await untilTerminated {
                try await vault.addDevice(
                    readOnly: arguments.has(Self.readOnly), relay: address, using: credential,
                    show: { try await display.show($0) }, confirm: { try await confirm($0) })
            }
        }
        guard let added else { throw Failure(code: "cancelled", status: 1, message: "No device was added.") }
        try console.result(
            JSON(JSON(added).fields ?? [], ["readOnly": .bool(added.isReadOnly)]), ["Added the \(added.title)."])
    }

    private func confirm(_ request: PairingRequest) async throws -> Bool {
        // The device chose its name, which could imitate the rest of a line.
        console.tell("\nA device has answered.\n  Name: \(request.deviceName.printable)")
        console.tell("  ID:   \(request.deviceID)\n  Code: \(request.code)")
        guard !arguments.has(Self.yes) else { return true }
        let rights: String = arguments.has(Self.readOnly) ? "read" : "read and change"
        let question: String = "Does the new device show the code \(request.code), and may it \(rights) every note?"
        return try await Terminal()?.confirmUnlessCancelled(question) ?? false
    }
}
