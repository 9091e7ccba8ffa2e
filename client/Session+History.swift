import FoundationEssentials
import Glibc
import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapSupport
import NotewrapSystem

extension Session {
    private static let afterSentDeletions: String =
        " For a deletion that has been synced, find it with 'notewrap history', then: notewrap restore PATH"

    func history() async throws {
        let entries = console.read(
            try await openVault().reportedHistory(of: optionalPath, deviceID: arguments[Options.device]))
        try console.listing(.array(entries.map(JSON.init)), Self.lines(of: entries))
    }

    static func lines(of entries: [HistoryEntry]) -> [String] {
        Console.table(
            entries.map { entry in
                var what = entry.changes.first?.line ?? ""
                if entry.changes.count > 1 { what += " and \(entry.changes.count - 1) more" }
                if entry.changes.contains(where: { $0.parents > 0 }) { what += " (merged)" }
                return ["\(entry.revision)", entry.time.timestamp, entry.deviceName.printable, what]
            })
    }

    func diff() async throws {
        let (path, revision) = (path(0), try arguments.number(Options.revision))
        guard let lines = console.read(try await openVault().diffMirrored(of: path, from: revision)) else {
            return try console.result(
                JSON(JSON.path(path), ["diff": .null]),
                ["\(path) has changed, but is not text, or is too large to compare."])
        }
        let whole = lines.isEmpty ? [] : [Bytes("--- a/\(path)".utf8), Bytes("+++ b/\(path)".utf8)] + lines
        let text = Bytes(whole.joined(separator: [0x0a])) + (whole.isEmpty ? [] : [0x0a])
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
        let (path, revision) = (arguments.operands.isEmpty ? nil : path(0), try arguments.number(Options.revision))
        let count = try console.changed(await openVault().restoreMirrored(path, revision: revision))
        try console.result(
            ["restored": .number(count)],
            [
                count == 0
                    ? "Nothing to restore." + (path == nil && revision == nil ? Self.afterSentDeletions : "")
                    : "Restored \(counted(count, "note")). To send this to your other devices: notewrap sync"
            ])
    }

    func conflicts() async throws {
        let found = console.read(try await openVault().conflictsMirrored())
        try console.result(
            .array(found.map { .object(JSON.path($0.note) + JSON.path($0.copy, as: "copy")) }),
            found.isEmpty
                ? ["No conflicts."]
                : Console.table([["NOTE", "COPY"]] + found.map { [$0.note?.description ?? "-", $0.copy.description] }))
        if !found.isEmpty, !console.wantsJSON {
            console.tell(
                "Each copy has the text of the device in its name. To settle one: notewrap resolve NOTE --keep note|copy"
            )
        }
    }

    func resolve() async throws {
        let (path, side) = (path(0), try arguments.required(Options.keep))
        guard side == "note" || side == "copy" else { throw UsageError("--keep takes note or copy.") }
        try console.tell(changed: await openVault().resolveConflictMirrored(at: path, keepingCopy: side == "copy"))
        try console.result(["kept": .string(side)], ["Kept the \(side)'s text. The other stays in history."])
    }
}

extension JSON {
    init(_ entry: HistoryEntry) {
        self = [
            "revision": .number(entry.revision), "device": .string(entry.deviceID),
            "deviceName": .string(entry.deviceName),
            "time": JSON(entry.time), "changes": .array(entry.changes.map(JSON.init)),
        ]
    }
}
