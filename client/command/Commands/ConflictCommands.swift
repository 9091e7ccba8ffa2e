import FoundationEssentials
import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapSupport

/// `conflicts` and `resolve`.
struct ConflictCommands: Sendable {
    static let diff: Option = Option("diff", summary: "Show how each copy differs from its note.")
    static let edit: Option = Option("edit", summary: "Open the two together in your editor, merged as far as they go.")

    let arguments: Arguments
    let console: Console
    let opener: VaultOpener

    func list() async throws {
        let (vault, paths) = try await opener.openWithPaths()
        let conflicts = MirroredConflicts(vault)
        let found = console.read(try await conflicts.list(at: paths.optionalPath(0)))
        if found.isEmpty { return try console.result(.array([]), ["No conflicts."]) }
        if arguments.has(Self.diff) {
            try await printDifferences(of: found, in: conflicts)
        } else {
            try console.listing(
                .array(found.map { .object(Self.fields(of: $0)) }),
                Console.table([["NOTE", "COPY"]] + found.map { [$0.note?.description ?? "-", $0.copy.description] }))
        }
        if !console.wantsJSON {
            console.suggest(
                "Each copy has the text of the device in its name. To go through them: notewrap resolve\n"
                    + "To settle one: notewrap resolve NOTE --edit, or --keep note|copy|both")
        }
    }

    func resolve() async throws {
        let side = arguments[Options.keep]
        guard side.map(["note", "copy", "both"].contains) ?? true else {
            throw UsageError("--keep takes note, copy or both.")
        }
        guard side == nil || !arguments.has(Self.edit) else { throw UsageError("Give --keep or --edit, and not both.") }
        guard side != nil || arguments.has(Self.edit) else { return try await walk() }
        guard !arguments.operands.isEmpty else {
            throw UsageError("Name the note or its copy. 'notewrap conflicts' lists them.")
        }
        let (vault, paths) = try await opener.openWithPaths()
        let path = try paths.path(0)
        let conflicts = MirroredConflicts(vault)
        guard let side else { return try await edit(at: path, in: conflicts) }
        guard side == "both" else {
            try console.tell(changed: await conflicts.keep(at: path, copy: side == "copy"))
            return try console.result(["kept": .string(side)], [Settlement.kept(side).sentence])
        }
        let renamed = try console.changed(await conflicts.keepBoth(at: path))
        try console.result(
            ["kept": "both", "copies": .array(renamed.map { .object(JSON.path($0)) })],
            renamed.map { Settlement.renamed($0).sentence })
    }

    private func edit(at path: NotePath, in conflicts: MirroredConflicts) async throws {
        let editor = try Editor()
        try await conflicts.requireWritable()
        var settled: [NotePath] = []
        for conflict in console.read(try await conflicts.list(at: path)) {
            guard let shown = try await conflicts.show(conflict) else { continue }
            settled.append(try await ConflictEdit(conflicts: conflicts, editor: editor, console: console).run(shown))
        }
        try console.result(
            JSON(JSON.path(settled.last ?? path), ["kept": "edited"]), settled.map { Settlement.edited($0).sentence })
    }

    private func walk() async throws {
        guard !console.wantsJSON, let terminal = Terminal() else {
            throw UsageError("Without a terminal, or with --json, give a path and --keep note|copy|both or --edit.")
        }
        let (vault, paths) = try await opener.openWithPaths()
        try await ConflictWalk(conflicts: MirroredConflicts(vault), terminal: terminal, console: console).run(
            at: paths.optionalPath(0))
    }

    private func printDifferences(of found: [Conflict], in conflicts: MirroredConflicts) async throws {
        var patch = Patch()
        var items: [JSON] = []
        for conflict in found {
            guard let shown = try await conflicts.show(conflict) else { continue }
            let lines = shown.sides?.diff()
            patch.add(shown.conflict, lines: lines)
            var alone = Patch()
            alone.add(lines?.map { Bytes($0) } ?? [], of: shown.conflict)
            items.append(
                JSON(Self.fields(of: shown.conflict), ["diff": lines == nil ? .null : .string(alone.bytes.text)]))
        }
        try patch.print(on: console, orJSON: .array(items))
    }

    private static func fields(of conflict: Conflict) -> [JSON.Field] {
        JSON.path(conflict.note) + JSON.path(conflict.copy, as: "copy")
    }
}
