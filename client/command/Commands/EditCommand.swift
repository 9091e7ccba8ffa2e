import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapKeyStore
import NotewrapSupport

/// `edit`. Syncing goes on while the editor runs, and the result is merged with whatever has arrived.
struct EditCommand: Sendable {
    let arguments: Arguments
    let console: Console
    let opener: VaultOpener

    func run() async throws {
        let editor = try Editor()
        let (vault, paths) = try await opener.openWithPaths()
        let path = try paths.path(0)
        let original = console.read(try await MirroredEdit(vault).beginEdit(of: path, sizeLimit: EditorFile.sizeLimit))
        EditorFile.warnOfThoseLeftBehind(on: console)

        EditSignals.install()
        let file = try EditorFile(name: path.name, text: original.text)
        EditSignals.sayIfCutShort("error: Interrupted. " + file.rescueNote)
        var saved: Reported<NotePath>?
        var isKept = false
        let ending: Editor.Ending
        do {
            ending = try await offload { try editor.run(on: file.path, sparingOutput: console.wantsJSON) }
            if let text = try file.read(), text != original.text {
                let isWanted = isWanted(after: ending)
                if isWanted == true {
                    saved = try await MirroredEdit(vault).finishEdit(original, with: text)
                }
                isKept = isWanted == nil
            }
        } catch {
            var failure = Failure(error)
            failure.advice += [file.rescueNote, "To store it: notewrap put PATH FILE"]
            failure.fields = JSON.path(NotePath(bytes: file.path), as: "draft")
            throw failure
        }
        // An editor that is cut short leaves what was typed since the last save in a swap file.
        if isKept || ((EditSignals.caught != nil || ending.wasKilled) && file.hasOtherFiles) {
            console.warn("What the editor left is kept in \(file.directory.printable) until you log out or restart.")
        } else {
            try file.remove()
        }

        let stored = try saved.map(console.changed)
        if let saved, saved.report.merged > 0 {
            console.tell("The note changed meanwhile, and the two edits were merged.")
        }
        let outcome = stored.map { "Saved \($0)." } ?? "Nothing was changed."
        if let number = EditSignals.caught {
            throw Failure(code: "cancelled", status: 128 + number, message: "Interrupted. " + outcome)
        }
        if let problem = ending.problem, stored == nil {
            throw Failure(
                code: "editor_failed", status: 1,
                message:
                    "The editor, \(editor.command.printable), \(problem). \(outcome) VISUAL or EDITOR names the editor."
            )
        }
        try console.result(JSON(JSON.path(stored ?? path), ["changed": .bool(stored != nil)]), [outcome])
    }

    /// An editor that exits with a failure, as vim does on `:cq`, asks for its text to be dropped. One that was killed
    /// does not. Nil if there is nobody to ask.
    private func isWanted(after ending: Editor.Ending) -> Bool? {
        guard case .exited(1...) = ending, EditSignals.caught == nil, let problem = ending.problem else { return true }
        guard let terminal = Terminal() else { return nil }
        return (try? terminal.confirm("The editor \(problem). Save its text anyway?", suggesting: true)) ?? true
    }
}
