import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapKeyStore
import NotewrapSupport
import NotewrapSystem

extension Session {
    /// No lock is held while the editor runs, so syncing goes on, and the result is merged with whatever has arrived.
    func edit() async throws {
        let (path, editor) = (path(0), try Editor())
        let vault = try await openVault()
        let original = console.read(try await vault.beginEdit(of: path, sizeLimit: Draft.sizeLimit))
        for directory in Draft.leftBehind() {
            console.warn("An earlier edit left its text in \(directory.printable). Take what you need, and delete it.")
        }

        EditSignals.install()
        let draft = try Draft(name: path.name, text: original.text)
        let rescue = "Your text is kept in \(draft.path.printable) until you log out of this machine or restart it."
        EditSignals.sayIfCutShort("error: Interrupted. " + rescue)
        var (stored, isKept, storing): (NotePath?, Bool, SyncReport) = (nil, false, SyncReport())
        let ending: Editor.Ending
        do {
            ending = try await offload { try editor.run(on: draft.path, sparingOutput: console.wantsJSON) }
            if let text = try draft.read(), text != original.text {
                let isWanted = isWanted(after: ending)
                if isWanted == true {
                    let saved = try await vault.finishEdit(original, with: text)
                    stored = saved.value
                    storing = saved.report
                }
                isKept = isWanted == nil
            }
        } catch {
            var failure = Failure(error)
            failure.advice += [rescue, "To store it: notewrap put PATH FILE"]
            failure.fields = JSON.path(NotePath(bytes: draft.path), as: "draft")
            throw failure
        }
        // An editor that is cut short leaves what was typed since the last save in a swap file.
        if isKept || ((EditSignals.caught != nil || ending.wasKilled) && draft.hasOtherFiles) {
            console.warn("What the editor left is kept in \(draft.directory.printable) until you log out or restart.")
        } else {
            try draft.remove()
        }

        try console.tell(changed: storing)
        if storing.merged > 0 { console.tell("The note changed meanwhile, and the two edits were merged.") }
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

extension Editor.Ending {
    fileprivate var wasKilled: Bool { if case .killed = self { true } else { false } }

    fileprivate var problem: String? {
        switch self {
        case .exited(0): nil
        case .exited(126), .exited(127): "could not be started"
        case .exited(let status): "exited with status \(status)"
        case .killed(let number): "was ended by signal \(number)"
        }
    }
}
