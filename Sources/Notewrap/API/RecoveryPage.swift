import FoundationEssentials
import NotewrapSupport
import NotewrapSystem

/// Lays a recovery sheet out as one printed page.
struct RecoveryPage {
    private static let mostCredentials: Int = 8
    private static let codeGroups: Int = 8
    private static let groupLength: Int = 5

    private static let style: String = """
        @page { margin: 16mm }
        body { font: 10pt/1.4 system-ui, sans-serif; color: #000; background: #fff; max-width: 178mm; margin: 0 auto }
        @media screen { body { padding: 10mm } }
        h1 { font-size: 20pt; margin: 0 0 1mm }
        h2 { font-size: 12pt; margin: 5mm 0 2mm; padding-bottom: 1mm; border-bottom: 1px solid }
        p, ul, ol { margin: 2mm 0 }
        ul, ol { padding-left: 6mm }
        li { margin: 1mm 0; overflow-wrap: anywhere }
        th { text-align: left; vertical-align: baseline; white-space: nowrap; padding: 1mm 6mm 1mm 0 }
        td, code, pre { font-family: "DejaVu Sans Mono", ui-monospace, monospace; overflow-wrap: anywhere }
        td { vertical-align: baseline }
        td, code, pre { font-size: 9pt }
        pre { white-space: pre-wrap; margin: 2mm 0; padding: 2mm 3mm; border: 1px solid #888 }
        .code { display: grid; grid-template-columns: repeat(4, 1fr); gap: 4mm 5mm; margin: 3mm 0 }
        .code div { display: flex; border: 1px solid; height: 10mm }
        .code span { flex: 1 }
        .code span + span { border-left: 1px solid #aaa }
        """

    let sheet: RecoverySheet

    var html: String {
        let day = localTimestamp(milliseconds: Int64(min(max(sheet.made.timeIntervalSince1970, 0), 1e12) * 1000))
            .prefix(10)
        let group: String = "<div>" + String(repeating: "<span></span>", count: Self.groupLength) + "</div>"
        return """
            <!doctype html>
            <html lang="en">
            <meta charset="utf-8">
            <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
            <meta name="viewport" content="width=device-width">
            <title>Notewrap recovery sheet</title>
            <style>
            \(Self.style)
            </style>
            <h1>Notewrap recovery sheet</h1>
            <p>Made on \(day). If every device is lost, this page and one credential bring back all of your notes.</p>
            <h2>Where your notes are</h2>
            <table>
            \(facts)
            </table>
            <h2>Your recovery code</h2>
            <p>Write it here by hand, row by row. <strong>Whoever then has this page can read your notes,</strong> so keep
            it where you would keep a passport. Leave the boxes empty if the page goes with a passkey.</p>
            <div class="code">\(String(repeating: group, count: Self.codeGroups))</div>
            <h2>To get your notes back</h2>
            <ol>
            <li>Install Notewrap on a Linux computer.\(authorityStep)</li>
            <li>In a terminal, type:<pre>\(command)</pre></li>
            <li>Type your recovery code or your password when it asks. For a passkey, add <code>--passkey</code> to the
            command if it is on a security key, or <code>--browser-passkey</code> if it is on a phone or in a password
            manager. If it was made for a web client, also add <code>--passkey-site</code> and that site's name:
            ______________________</li>
            <li>Your notes are now in the folder <code>~/Notes</code>.</li>
            <li>Shut out each device that you lost: <code>notewrap device list</code>, then
            <code>notewrap device revoke ID</code>.</li>
            </ol>
            <h2>What opened the vault on that day</h2>
            <ul>
            \(credentials)
            </ul>
            <p>Print a new sheet if the relay's address or key changes.</p>
            </html>

            """
    }

    private var facts: String {
        let rows: [(String, String?)] = [
            ("Relay", sheet.relay), ("Relay's key", sheet.connection.relayKey?.description), ("Account", sheet.account),
        ]
        return rows.compactMap { name, value in value.map { "<tr><th>\(name)</th><td>\(Self.escaped($0))</td></tr>" } }
            .joined(separator: "\n")
    }

    private var hasOwnAuthority: Bool { sheet.connection.relayKey == nil && !sheet.connection.extraAuthorities.isEmpty }

    private var authorityStep: String {
        hasOwnAuthority
            ? " Ask the relay's operator for its authority's certificate, and save it as <code>ca.pem</code>." : ""
    }

    private var command: String {
        var lines: [String] = ["notewrap join --folder ~/Notes --account \(Self.shellWord(sheet.account))"]
        lines.append("--relay \(Self.shellWord(sheet.relay))" + (sheet.connection.allowsHTTP ? " --allow-http" : ""))
        if let key = sheet.connection.relayKey { lines += ["--relay-key", key.description] }
        if hasOwnAuthority { lines.append("--ca-file ca.pem") }
        return lines.map(Self.escaped).joined(separator: " \\\n  ")
    }

    private var credentials: String {
        var items: [String] = sheet.credentials.prefix(Self.mostCredentials).map { member in
            let kind: String = member.kind.description
            let label: String = member.label == kind ? "" : " “<bdi>\(Self.escaped(member.label))</bdi>”"
            return "The \(kind)\(label), with the ID <code>\(Self.escaped(member.id))</code>"
        }
        if sheet.credentials.count > items.count { items.append("and \(sheet.credentials.count - items.count) more") }
        return items.map { "<li>\($0)</li>" }.joined(separator: "\n")
    }

    private static func shellWord(_ text: String) -> String {
        let isPlain: Bool = text.utf8.allSatisfy { $0.isASCIILetterOrDigit || "-_.+@:/=".utf8.contains($0) }
        return isPlain ? text : "'" + text.replacing("'", with: "'\"'\"'") + "'"
    }

    private static func escaped(_ text: String) -> String {
        let entities: [Unicode.Scalar: String] = ["&": "&amp;", "<": "&lt;", ">": "&gt;", "\"": "&quot;"]
        return text.printable.unicodeScalars.map { entities[$0] ?? String($0) }.joined()
    }
}
