import CGTK

/// A form in a window of its own, which stays open until its action succeeds or the user cancels.
final class Dialog {
    var window: Object { layout["window"] }

    private let layout: Layout = Layout(PackageResources.Dialog_ui)
    private let submissions = AsyncStream<Void>.makeStream(bufferingPolicy: .bufferingNewest(1))
    private var cancelAction: () -> Void = {}
    private var rowCount: Int32 = 0

    init(_ title: String, message: String, button: String, canCancel: Bool = true, over parent: Object) {
        gtk_window_set_title(window.cast(), title)
        gtk_window_set_transient_for(window.cast(), parent.cast())
        gtk_button_set_label(layout["submit"].cast(), button)
        layout["message"].label = message
        layout["cancel"].isVisible = canCancel
        layout["submit"].on("clicked") { [weak self] in self?.submit() }
        layout["cancel"].on("clicked") { [weak self] in self?.cancel() }
        window.on("close-request") { [weak self] in if canCancel { self?.cancel() } }
    }

    func addField(_ name: String, text: String = "", isSecret: Bool = false) -> Object {
        let entry = Object(isSecret ? gtk_password_entry_new() : gtk_entry_new())
        entry.text = text
        let label = Object(gtk_label_new(name))
        gtk_label_set_xalign(label.cast(), 1)
        gtk_label_set_mnemonic_widget(label.cast(), entry.cast())
        gtk_widget_set_hexpand(entry.cast(), 1)
        gtk_grid_attach(layout["form"].cast(), label.cast(), 0, rowCount, 1, 1)
        gtk_grid_attach(layout["form"].cast(), entry.cast(), 1, rowCount, 1, 1)
        if rowCount == 0 { gtk_window_set_focus(window.cast(), entry.cast()) }
        rowCount += 1
        entry.on("activate") { [weak self] in self?.submit() }
        return entry
    }

    func add(_ widget: Object) {
        gtk_grid_attach(layout["form"].cast(), widget.cast(), 0, rowCount, 2, 1)
        rowCount += 1
    }

    func show(status: String, isError: Bool = false) {
        layout["status"].label = status
        layout["status"].isVisible = !status.isEmpty
        (isError ? gtk_widget_add_css_class : gtk_widget_remove_css_class)(layout["status"].cast(), "error")
    }

    func submit() { if layout["submit"].isSensitive { submissions.continuation.yield() } }

    /// Runs `action` each time that the form is submitted, and shows what it throws.
    ///
    /// - Returns: Nil if the user or the task cancelled before it had succeeded.
    @discardableResult
    func run<Value: Sendable>(_ action: @escaping @MainActor () async throws -> Value) async -> Value? {
        gtk_window_present(window.cast())
        defer { gtk_window_destroy(window.cast()) }
        for await _ in submissions.stream {
            let task = Task { try await action() }
            cancelAction = task.cancel
            show(status: "")
            show(busy: true)
            defer { show(busy: false) }
            do {
                return try await task.value
            } catch {
                show(status: "\(error)", isError: true)
            }
        }
        return nil
    }

    private func cancel() {
        submissions.continuation.finish()
        cancelAction()
    }

    private func show(busy: Bool) {
        gtk_spinner_set_spinning(layout["spinner"].cast(), busy ? 1 : 0)
        layout["submit"].isSensitive = !busy
    }
}

/// Something that the user must put right in a form.
nonisolated struct FormError: Error, CustomStringConvertible {
    let description: String

    init(_ description: String) { self.description = description }
}
