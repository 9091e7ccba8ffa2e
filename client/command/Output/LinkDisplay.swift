import FoundationEssentials
import Glibc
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

    private let path: Bytes?
    private let webClientURL: URL?
    private let console: Console

    init(arguments: Arguments, console: Console) throws {
        path = arguments.values[Self.file.name]
        webClientURL = try arguments[Self.webClient].flatMap { URL(string: try PairingLink.address(ofWebClient: $0)) }
        self.console = console
    }

    /// With `--json`, standard output has only the result.
    private var output: File { console.wantsJSON ? .standardError : .standardOutput }

    func show(_ offer: PairingOffer) throws {
        let text: String = try webClientURL.map(offer.link.text(openingWebClient:)) ?? offer.link.text
        if let path {
            try write(text, to: path)
        } else {
            try output.write(Bytes((picture(of: text) + [text, ""]).joined(separator: "\n").utf8)[...])
        }
        console.tell(
            (path == nil
                ? "\nOn the new device, run 'notewrap join' and paste this link, or scan it into the web client."
                : "The link is written. On the new device: notewrap join --link-file FILE")
                + "\nIt serves once, for ten minutes. Show it to nobody else.")
        if offer.vaultHasPassword {
            console.warn(
                "This vault has a password, and every device in it can guess at that offline. Before you add someone "
                    + "else's device, replace it:\n  notewrap credential add recovery-code\n  notewrap credential remove password"
            )
        }
        console.tell("Waiting for the new device. Ctrl-C withdraws the link.")
    }

    private func picture(of text: String) -> [String] {
        do {
            return try QRCode(text).lines.map { Colour.paintWhiteOnBlack($0, for: output) } + [""]
        } catch {
            console.warn("\(error)".printable)
            return []
        }
    }

    /// A file appears whole, and only its owner can read it. A pipe or a terminal is just written to.
    private func write(_ text: String, to path: Bytes) throws {
        let line: Bytes = Bytes((text + "\n").utf8)
        guard path != File.standardInputName else { return try output.write(line[...]) }
        var status: stat = stat()
        if stat(path.text, &status) == 0, status.st_mode & S_IFMT != S_IFREG {
            return try File(path, flags: O_WRONLY).write(line[...])
        }
        let url: URL = try URL(argument: path)
        try Directory(path: url.deletingLastPathComponent().path).replace(
            Bytes(url.lastPathComponent.utf8), with: line, via: Bytes(".notewrap-tmp-\(UUID().uuidString)".utf8))
    }
}
