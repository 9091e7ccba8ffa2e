import FoundationEssentials
import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapKeyStore
import NotewrapSupport

/// Has the user finish a conflict's merge in their editor. Only a finished text changes the note or the copy.
struct ConflictEdit: Sendable {
    static let unsettledCode: String = "unsettled"

    let conflicts: MirroredConflicts
    let editor: Editor
    let console: Console

    /// - Returns: The note that has the text.
    func run(_ shown: ShownConflict) async throws -> NotePath {
        guard let sides = shown.sides, let note = sides.note, let merge = try await offload({ sides.merged() }) else {
            throw UsageError(
                "There are not two texts to edit for \(shown.conflict.copy). Choose with --keep note|copy|both.")
        }
        EditorFile.warnOfThoseLeftBehind(on: console)
        let given: Bytes = Bytes(merge.markedText)
        let file: EditorFile = try EditorFile(name: note.path.name, text: given)
        defer { EditSignals.uninstall() }
        let saved: Reported<NoteInfo>
        do {
            saved = try await conflicts.settle(sides, with: finishedText(in: file, of: merge))
        } catch {
            throw try rescuing(file, unlessItIs: given, after: error)
        }
        try file.remove()
        let result: NoteInfo = try console.changed(saved)
        guard result.outcome != .conflict else {
            throw Self.unsettled(
                "The note or its copy changed while you edited, and clashes with your text, which is in \(result.path). "
                    + "Nothing is lost. Run notewrap resolve again.")
        }
        if result.outcome == .merged { console.tell("The note or its copy changed meanwhile, and that was merged in.") }
        return result.path
    }

    /// Runs the editor, again if the user wants, until the text has no markers.
    private func finishedText(in file: EditorFile, of merge: ConflictMerge) async throws -> Bytes {
        while true {
            let text: Bytes = try await edit(file)
            guard text.contains(where: { $0 > .space }) else { throw Self.unchanged("The text is empty.") }
            if let line = merge.lineOfLeftoverMarker(in: Data(text)) {
                let problem: String = "Line \(line) still marks a clash."
                guard try confirm(problem + " Edit again?") == true else { throw Self.unchanged(problem) }
            } else if merge.clashCount == 0, Data(text) == merge.markedText {
                guard try confirm("Nothing clashed. Keep the text as it was merged?") ?? true else {
                    throw Self.unchanged("The merged text was not wanted.")
                }
                return text
            } else {
                return text
            }
        }
    }

    private func edit(_ file: EditorFile) async throws -> Bytes {
        EditSignals.install()
        EditSignals.sayIfCutShort("error: Interrupted. " + file.rescueNote)
        let ending: Editor.Ending = try await offload {
            try editor.run(on: file.path, sparingOutput: console.wantsJSON)
        }
        if let number = EditSignals.caught {
            throw Failure(
                code: "cancelled", status: 128 + number, message: "Interrupted. The note and its copy are as they were."
            )
        }
        if let problem = ending.problem {
            var failure: Failure = Self.unchanged("The editor, \(editor.command.printable), \(problem).")
            failure.advice = ["VISUAL or EDITOR names the editor."]
            throw failure
        }
        return try file.read() ?? []
    }

    /// Nil if there is nobody to ask.
    private func confirm(_ question: String) throws -> Bool? {
        guard let terminal = Terminal() else { return nil }
        EditSignals.uninstall()
        return try terminal.confirm(question, suggesting: true)
    }

    /// Keeps the editor's file if it has any of the user's work, and adds to the failure where it is.
    private func rescuing(_ file: EditorFile, unlessItIs given: Bytes, after error: any Error) throws -> Failure {
        var failure: Failure = Failure(error)
        let isUntouched: Bool = (try? [[], given].contains(file.read() ?? [])) == true
        guard !isUntouched || file.hasOtherFiles else {
            try file.remove()
            return failure
        }
        failure.advice += [
            file.rescueNote, "Once you have finished it: notewrap put NOTE FILE; notewrap resolve NOTE --keep note",
        ]
        failure.fields = JSON.path(NotePath(bytes: file.path), as: "draft")
        return failure
    }

    private static func unchanged(_ reason: String) -> Failure {
        unsettled(reason + " The note and its copy are as they were.")
    }

    private static func unsettled(_ message: String) -> Failure {
        Failure(code: unsettledCode, status: 1, message: message)
    }
}
