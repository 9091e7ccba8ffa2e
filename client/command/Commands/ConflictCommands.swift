import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapSupport

/// `conflicts` and `resolve`.
struct ConflictCommands: Sendable {
    let arguments: Arguments
    let console: Console
    let opener: VaultOpener

    func list() async throws {
        let found = console.read(try await MirroredHistory(opener.open()).conflicts())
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
        let path = arguments.path(0)
        let side = try arguments.required(Options.keep)
        guard side == "note" || side == "copy" else { throw UsageError("--keep takes note or copy.") }
        try console.tell(
            changed: await MirroredHistory(opener.open()).resolveConflict(at: path, keepingCopy: side == "copy"))
        try console.result(["kept": .string(side)], ["Kept the \(side)'s text. The other stays in history."])
    }
}
