import CGTK
import Notewrap

/// The open note: an editing session, tied to a text buffer.
final class Editor {
    /// Hears which note is shown. After a conflict that is the copy, until the conflict is settled.
    var onShow: (Note.ID?) -> Void = { _ in }
    private(set) var session: EditingSession?

    private let vault: Vault
    private let layout: Layout
    private var lastSwitch: Task<Void, any Error>?

    init(vault: Vault, window: Window) {
        self.vault = vault
        layout = window.layout
    }

    func open(_ id: Note.ID) async throws { try await switchNote(to: id) }

    /// Returns once all that was typed is on the disk. If it throws, the note stays open.
    func close() async throws { try await switchNote(to: nil) }

    func focus() { gtk_widget_grab_focus(layout["text"].cast()) }

    /// Clicks can come faster than notes open, so each switch waits for the one before.
    private func switchNote(to id: Note.ID?) async throws {
        let task = Task { [lastSwitch] in
            _ = await lastSwitch?.result
            gtk_text_view_set_editable(layout["text"].cast(), 0)
            defer {
                gtk_text_view_set_editable(layout["text"].cast(), 1)
                show(session?.state)
            }
            try await session?.close()
            session = nil
            if let id { attach(try await vault.edit(id)) }
        }
        lastSwitch = task
        try await task.value
    }

    private func attach(_ session: EditingSession) {
        self.session = session
        let buffer = TextBuffer(session.text, shownIn: layout["text"])
        buffer.object.on("changed") { [weak buffer] in if let buffer { session.textDidChange(buffer.text) } }
        // Both sequences end when the session is closed.
        Task { for await edits in session.incomingEdits { buffer.apply(edits) } }
        Task { for await state in session.states where session === self.session { show(state) } }
    }

    private func show(_ state: EditingSession.State?) {
        onShow(state?.id)
        gtk_stack_set_visible_child_name(layout["pages"].cast(), state == nil ? "empty" : "note")
        guard let state else { return }
        let warning = Self.warning(for: state)
        layout["title"].label = state.path.title
        layout["warning"].label = warning ?? ""
        layout["warningBar"].isVisible = warning != nil
        layout["resolve"].isVisible = !state.conflicts.isEmpty
    }

    private static func warning(for state: EditingSession.State) -> String? {
        if let error = state.error { return error.message }
        if state.isDeleted { return "This note was deleted elsewhere. Type to bring it back." }
        return state.conflicts.isEmpty ? nil : "Two edits of this note could not be merged. Both are kept."
    }
}
