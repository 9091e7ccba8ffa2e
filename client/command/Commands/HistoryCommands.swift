import Glibc
import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapSupport
import NotewrapSystem

/// `history`, `diff` and `restore`.
struct HistoryCommands: Sendable {
    private static let afterSentDeletions: String =
        " For a deletion that has been synced, find it with 'notewrap history', then: notewrap restore PATH"

    let arguments: Arguments
    let console: Console
    let opener: VaultOpener

    func list() async throws {
        let entries = console.read(
            try await MirroredHistory(opener.open()).history(
                of: arguments.optionalPath(0), deviceID: arguments[Options.device]))
        try console.listing(.array(entries.map(JSON.init)), entries.lines)
    }

    func diff() async throws {
        let path = arguments.path(0)
        let revision = try arguments.number(Options.revision)
        guard let lines = console.read(try await MirroredHistory(opener.open()).diff(of: path, from: revision)) else {
            return try console.result(
                JSON(JSON.path(path), ["diff": .null]),
                ["\(path) has changed, but is not text, or is too large to compare."])
        }
        let whole = lines.isEmpty ? [] : [Bytes("--- a/\(path)".utf8), Bytes("+++ b/\(path)".utf8)] + lines
        let text = Bytes(whole.joined(separator: [.lineFeed])) + (whole.isEmpty ? [] : [.lineFeed])
        guard console.wantsJSON || File.standardOutput.isTerminal else {
            return try unless(EPIPE) { try File.standardOutput.write(text[...]) } ?? ()
        }
        let colours: [UInt8?: Colour] = [UInt8(ascii: "+"): .green, UInt8(ascii: "-"): .red, UInt8(ascii: "@"): .cyan]
        let safe = whole.enumerated().map { number, line in
            let text = line.printableWithTabs
            return (number < 2 ? .bold : colours[line.first])?.paint(text, for: .standardOutput) ?? text
        }
        try console.result(JSON(JSON.path(path), ["diff": .string(text.text)]), safe)
    }

    func restore() async throws {
        guard arguments.has(Options.all) == arguments.operands.isEmpty else {
            throw UsageError("Name either a path or --all.")
        }
        let path = arguments.operands.isEmpty ? nil : arguments.path(0)
        let revision = try arguments.number(Options.revision)
        let count = try console.changed(await MirroredHistory(opener.open()).restore(path, revision: revision))
        try console.result(
            ["restored": .number(count)],
            [
                count == 0
                    ? "Nothing to restore." + (path == nil && revision == nil ? Self.afterSentDeletions : "")
                    : "Restored \(counted(count, "note")). To send this to your other devices: notewrap sync"
            ])
    }
}
