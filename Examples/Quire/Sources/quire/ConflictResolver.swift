import FoundationEssentials
import Notewrap

/// Shows both sides of a conflict and what they started from, and settles it with one side or the user's own text.
struct ConflictResolver {
    let vault: Vault
    let window: Window
    let editor: Editor

    func resolve() async throws {
        try await editor.session?.save()
        guard let conflict = editor.session?.state.conflicts.first else { return }
        let sides = try await vault.sides(of: conflict)

        let layout = Layout(PackageResources.Conflict_ui)
        layout["copyTitle"].label = "From \(conflict.deviceName)"
        layout["basePane"].isVisible = sides.base != nil
        layout["notePane"].isVisible = sides.note != nil
        show(sides.base, in: layout["base"])
        show(sides.note?.content, in: layout["note"])
        show(sides.copy.content, in: layout["copy"])
        let own = show((sides.note ?? sides.copy).content, in: layout["own"])

        let dialog = Dialog(
            "Resolve the Conflict", message: "Keep one side, or write a text of your own.", button: "Keep My Text",
            over: window.object)
        dialog.add(layout["sides"])
        var chosen: Data?
        for (button, side) in [("keepNote", sides.note), ("keepCopy", sides.copy)] {
            layout[button].on("clicked") { [weak dialog] in
                chosen = side?.content
                dialog?.submit()
            }
        }
        await dialog.run {
            layout["sides"].isSensitive = false
            defer { layout["sides"].isSensitive = true }
            // What has arrived since `sides` was read is merged in. If that clashes, the editor shows a conflict again.
            try await vault.resolveConflict(sides, with: chosen.take() ?? Data(own.text.utf8))
        }
    }

    @discardableResult
    private func show(_ content: Data?, in view: Object) -> TextBuffer {
        TextBuffer(String(decoding: content ?? Data(), as: UTF8.self), shownIn: view)
    }
}
