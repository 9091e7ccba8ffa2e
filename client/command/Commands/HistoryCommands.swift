import FoundationEssentials
import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapSupport

/// `history`, `show`, `diff`, `trash` and `restore`.
struct HistoryCommands: Sendable {
    static let since: Option = Option(
        "since", "WHEN", summary: "From this time on: a date such as 2026-01-31, or a span such as 2d.")
    static let target: Option = Option("to", "PATH", summary: "Bring the deleted note back under this other path.")

    private static let afterSentDeletions: String =
        " For a deletion that has been synced, find it with 'notewrap trash', then: notewrap restore PATH"

    let arguments: Arguments
    let console: Console
    let opener: VaultOpener

    func list() async throws {
        let start = try arguments.when(Self.since)
        let (vault, paths) = try await opener.openWithPaths()
        let entries = console.read(
            try await MirroredHistory(vault).history(
                of: paths.optionalPath(0), deviceID: arguments[Options.device], since: start ?? .distantPast))
        if let start, entries.isEmpty, !console.wantsJSON { console.tell("No changes since \(start.localTime).") }
        try console.listing(.array(entries.map(JSON.init)), entries.lines)
    }

    func show() async throws {
        let word = arguments.operands[0]
        guard let revision = Int(word.text), revision >= 0 else {
            throw UsageError(
                "A revision is a number from the first column of 'notewrap history', and not '\(word.printable)'.")
        }
        let vault = try await opener.open()
        let entries = console.read(
            try await MirroredHistory(vault).history(of: nil, deviceID: nil, since: .distantPast))
        let diffs = try await vault.diffs(inRevision: revision)
        let entry = entries.first { $0.revision == revision }
        var patch = Patch()
        patch.add(
            heading: entry.map { "Revision \(revision), from \($0.deviceName.printable), \($0.time.localTime)" }
                ?? "Revision \(revision) changed no note.")
        patch.add(diffs)
        let fields: JSON = [
            "revision": .number(revision), "device": JSON(entry?.deviceID), "deviceName": JSON(entry?.deviceName),
            "time": JSON(entry?.time),
        ]
        try patch.print(on: console, orJSON: JSON(fields.fields ?? [], JSON(diffs)))
    }

    func diff() async throws {
        let revision = try arguments.number(Options.revision)
        let start = try arguments.when(Self.since)
        guard revision == nil || start == nil else { throw UsageError("Give --revision or --since, and not both.") }
        let (vault, paths) = try await opener.openWithPaths()
        let path = try paths.optionalPath(0)
        var patch = Patch()
        switch console.read(try await MirroredHistory(vault).diff(of: path, from: revision, since: start)) {
        case .note(let note, nil):
            try console.result(
                JSON(JSON.path(note), ["diff": .null]),
                ["\(note) has changed, but is not text, or is too large to compare."])
        case .note(let note, let lines?):
            patch.add(lines, from: "a/\(note)", to: "b/\(note)")
            try patch.print(on: console, orJSON: JSON(JSON.path(note), ["diff": .string(patch.bytes.text)]))
        case .folder(let diffs):
            if diffs.isEmpty, !console.wantsJSON { console.tell("No difference.") }
            patch.add(diffs)
            try patch.print(on: console, orJSON: JSON(JSON.path(path), JSON(diffs)))
        }
    }

    func trash() async throws {
        let start = try arguments.when(Self.since)
        let (vault, paths) = try await opener.openWithPaths()
        let found = try await MirroredHistory(vault).deletedNotes(
            under: paths.optionalPath(0), since: start ?? .distantPast)
        let notes = console.read(found)
        if found.report.typedWarnings.contains(where: { $0.concern == .brake }) {
            console.suggest(
                "Those are still in the vault, and not listed here. To get them back: notewrap restore --all")
        }
        let rows = notes.map {
            [
                $0.revision.map { "\($0)" } ?? "unsent", $0.deleted?.localTime ?? "-", $0.deviceName.printable,
                $0.path.description,
            ]
        }
        let nothing = "No deleted notes" + (start.map { " since \($0.localTime)." } ?? ".")
        try console.listing(
            .array(notes.map(JSON.init)),
            rows.isEmpty ? [nothing] : Console.table([["REVISION", "DELETED", "ON", "NOTE"]] + rows))
        if !notes.isEmpty, !console.wantsJSON {
            console.suggest("To bring one back: notewrap restore NOTE\nTo read it first:  notewrap show REVISION")
        }
    }

    func restore() async throws {
        guard arguments.has(Options.all) == arguments.operands.isEmpty else {
            throw UsageError("Name either a path or --all. 'notewrap trash' lists the deleted notes.")
        }
        let revision = try arguments.number(Options.revision)
        let (vault, paths) = try await opener.openWithPaths()
        let mayDelete: Bool = arguments.has(Options.all) && revision != nil
        let before: [NoteInfo] = mayDelete ? try await vault.list() : []
        let count = try console.changed(await restore(in: vault, paths, revision: revision))
        if mayDelete { try await warnOfDeletions(among: before, in: vault) }
        try console.result(
            ["restored": .number(count)],
            [
                count == 0
                    ? "Nothing to restore."
                        + (arguments.operands.isEmpty && revision == nil ? Self.afterSentDeletions : "")
                    : "Restored \(counted(count, "note")). To send this to your other devices: notewrap sync"
            ])
    }

    private func warnOfDeletions(among before: [NoteInfo], in vault: Vault) async throws {
        let gone: Int = Set(before.map(\.id)).subtracting(try await vault.list().map(\.id)).count
        guard gone > 0 else { return }
        console.warn(
            "That deleted \(counted(gone, "note")) made since then. "
                + "To undo it all: notewrap restore --all --revision \(try await vault.status().revision)")
    }

    private func restore(in vault: Vault, _ paths: PathOperands, revision: Int?) async throws -> Reported<Int> {
        let path = try arguments.operands.isEmpty ? nil : paths.path(0)
        if let target = arguments.values[Self.target.name] {
            guard let path, revision == nil else {
                throw UsageError("--to takes one deleted note, and no --revision or --all.")
            }
            return try await MirroredHistory(vault).undelete(path, to: paths.path(target))
        }
        do {
            return try await MirroredHistory(vault).restore(path, revision: revision)
        } catch let error as VaultError where error.code == .invalidInput && path != nil && revision == nil {
            var failure = Failure(error)
            failure.advice.append("If another note has taken a deleted one's name: notewrap restore PATH --to NEWPATH")
            throw failure
        } catch let error as VaultError where error.code == .notFound && revision == nil {
            var failure = Failure(error)
            failure.advice.append("For the paths of the deleted notes: notewrap trash")
            throw failure
        }
    }
}
