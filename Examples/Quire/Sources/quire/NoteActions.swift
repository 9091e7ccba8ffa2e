import CGTK
import FoundationEssentials
import Notewrap

/// Makes, renames, deletes and restores notes. The list and the editor hear of it from the vault.
struct NoteActions {
    let vault: Vault
    let window: Window
    let editor: Editor

    func create() async throws {
        let dialog = Dialog("New Note", message: "What is it about?", button: "Create", over: window.object)
        let title = dialog.addField("Title")
        let note = await dialog.run {
            let path = try NotePath(title: title.text)
            guard try await !vault.list().contains(where: { $0.path == path }) else {
                throw FormError("Another note has that title.")
            }
            // Should one arrive just now after all, `absent` keeps it.
            return try await vault.write(Data(), to: path, basedOn: .absent)
        }
        guard let note else { return }
        try await editor.open(note.id)
        editor.focus()
    }

    func rename() async {
        guard let session = editor.session else { return }
        let dialog = Dialog("Rename", message: "A slash puts it in a folder.", button: "Rename", over: window.object)
        let title = dialog.addField("Title", text: session.state.path.title)
        await dialog.run {
            guard title.text != session.state.path.title else { return }
            try await vault.move(session.state.path, to: NotePath(title: title.text))
        }
    }

    func delete() async throws {
        guard let session = editor.session else { return }
        try await editor.close()
        guard !session.state.isDeleted else { return }
        let note = try await vault.note(session.state.id)
        try await vault.delete(note.path, basedOn: note.revision)
    }

    func restore() async throws {
        let notes = try await vault.deletedNotes()
        guard !notes.isEmpty else { return window.tell("There are no deleted notes.") }
        let dialog = Dialog(
            "Deleted Notes", message: "Choose one to bring back.", button: "Restore", over: window.object)
        let list = RowList()
        list.rows = notes.map { RowList.Row(id: $0.id, title: $0.path.title, detail: "Deleted on \($0.deviceName)") }
        list.selection = notes.first?.id
        gtk_scrolled_window_set_has_frame(list.widget.cast(), 1)
        dialog.add(list.widget)
        let note = await dialog.run {
            guard let note = notes.first(where: { $0.id == list.selection }) else { throw FormError("Choose a note.") }
            return try await vault.undelete(note)
        }
        if let note { try await editor.open(note.id) }
    }
}
