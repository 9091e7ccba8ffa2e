/// A part of a manual page that lists terms, such as the exit statuses.
package struct ManualSection: Sendable {
    let title: String
    let entries: [(term: String, meaning: String)]

    package init(_ title: String, _ entries: [(term: String, meaning: String)]) {
        self.title = title
        self.entries = entries
    }
}

extension Program {
    /// The page for section 1, in the `man` macros.
    var manualPage: String {
        let paragraphs = summary.split(separator: "\n").map(String.init)
        let purpose = (paragraphs.first ?? "").prefix(1).lowercased() + (paragraphs.first ?? "").dropFirst().dropLast()
        var lines = [
            ".TH \(roff(name.uppercased())) 1 \"\" \"Notewrap \(productVersion)\" \"User Commands\"", ".nh", ".ad l",
            ".SH NAME", "\(roff(name)) \\- \(roff(purpose))",
            ".SH SYNOPSIS", "\\fB\(roff(name))\\fR \\fICOMMAND\\fR [\\fIoptions\\fR]",
            ".SH DESCRIPTION",
        ]
        for paragraph in paragraphs { lines += [roff(paragraph), ".PP"] }
        lines += [
            roff("Options may come before or after the command, as --name value or --name=value. -- ends them."),
            ".SH OPTIONS", "Every command takes these.",
        ]
        lines += (options + Option.builtIn).flatMap(entry)
        lines.append(".SH COMMANDS")
        for command in outlines {
            lines += [
                ".SS \"\(roff(([command.name] + command.operands).joined(separator: " ")))\"", roff(command.summary),
            ]
            lines += command.options.flatMap(entry)
            lines += [".PP", "Example:", ".RS", "\\fB\(roff(name + " " + command.example))\\fR", ".RE"]
        }
        for section in sections() {
            lines.append(".SH \"\(roff(section.title.uppercased()))\"")
            for (term, meaning) in section.entries { lines += [".TP", "\\fB\(roff(term))\\fR", roff(meaning)] }
        }
        return lines.joined(separator: "\n")
    }

    private func entry(_ option: Option) -> [String] {
        let value = option.value.map { " \\fI\(roff($0))\\fR" } ?? ""
        return [".TP", "\\fB\(roff(option.spelling))\\fR" + value, roff(option.summary)]
    }
}

/// Text that roff prints as it is, so that a command can be copied from the page.
private func roff(_ text: String) -> String {
    let escapes: [Character: String] = [
        "\\": "\\e", "-": "\\-", "'": "\\(aq", "\"": "\\(dq", "`": "\\(ga", "~": "\\(ti", "^": "\\(ha", "\n": " ",
    ]
    let escaped = text.unicodeScalars.map { scalar -> String in
        let hex = String(scalar.value, radix: 16, uppercase: true)
        return scalar.isASCII
            ? escapes[Character(scalar)] ?? String(scalar)
            : "\\[u" + String(repeating: "0", count: max(4 - hex.count, 0)) + hex + "]"
    }
    return (text.hasPrefix(".") ? "\\&" : "") + escaped.joined()
}
