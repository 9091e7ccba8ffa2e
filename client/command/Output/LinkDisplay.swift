import FoundationEssentials
import Notewrap
import NotewrapCommandLine
import NotewrapQRCode
import NotewrapSupport
import NotewrapSystem

/// Puts a pairing link before the user, with its QR code, or into a file.
struct LinkDisplay: Sendable {
    static let file: Option = Option("link-file", "FILE", summary: "Write the link to this file, and do not show it.")
    static let webClient: Option = Option(
        "web-client", "URL", summary: "Make a link that opens this web client, as for a phone's camera.")

    private let isInFile: Bool
    /// Nil for `-` too.
    private let linkFile: LinkFile?
    private let webClientURL: URL?
    private let console: Console

    init(arguments: Arguments, console: Console) throws {
        let path: Bytes? = arguments.values[Self.file.name]
        isInFile = path != nil
        if let path, path != File.standardInputName {
            linkFile = try LinkFile(path: path, shelf: arguments.shelf())
        } else {
            linkFile = nil
        }
        webClientURL = try arguments[Self.webClient].flatMap { URL(string: try PairingLink.address(ofWebClient: $0)) }
        self.console = console
    }

    /// With `--json`, standard output has only the result.
    private var output: File { console.wantsJSON ? .standardError : .standardOutput }

    func show(_ offer: PairingOffer) async throws {
        let text: String = try webClientURL.map(offer.link.text(openingWebClient:)) ?? offer.link.text
        let line: Bytes = Bytes((text + "\n").utf8)
        if let linkFile {
            try await linkFile.write(line, by: offer.link.expires)
        } else {
            let rows: [String] = isInFile ? [] : picture(of: text)
            try output.write((Bytes(rows.map { $0 + "\n" }.joined().utf8) + line)[...])
        }
        console.tell(
            (!isInFile
                ? "\nOn the new device, run 'notewrap join' and paste this link, or scan it into the web client."
                : "The link is written. On the new device: notewrap join --link-file FILE")
                + "\nIt serves once, for ten minutes. Show it to nobody else.")
        if offer.vaultHasPassword {
            console.warn(
                "This vault has a password, and every device in it can guess at that offline. Before you add someone "
                    + "else's device, replace it:\n  notewrap credential add recovery-code\n  notewrap credential remove password"
            )
        }
        if offer.vaultHasFormerPassword {
            console.warn(
                "This vault once had a password that has since been changed or removed. Every device in it can still "
                    + "guess at that offline. If you use it elsewhere, share a new vault instead.")
        }
        console.tell("Waiting for the new device. Ctrl-C withdraws the link.")
    }

    func removeFile() { linkFile?.remove() }

    private func picture(of text: String) -> [String] {
        do {
            return try QRCode(text).lines.map { Colour.paintWhiteOnBlack($0, for: output) } + [""]
        } catch {
            console.warn("\(error)".printable)
            return []
        }
    }
}
