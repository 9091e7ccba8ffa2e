import CGTK

/// The main window's widgets, its actions, and its bar for notices.
final class Window {
    let layout: Layout = Layout(PackageResources.Window_ui)
    var object: Object { layout["window"] }

    private var notices: [String] = [] {
        didSet {
            layout["notice"].label = notices.last ?? ""
            layout["noticeBar"].isVisible = !notices.isEmpty
        }
    }

    init(of application: Object) {
        let style = Object(gtk_css_provider_new())
        gtk_css_provider_load_from_data(style.cast(), String(decoding: PackageResources.style_css, as: UTF8.self), -1)
        gtk_style_context_add_provider_for_display(
            gdk_display_get_default(), style.cast(), guint(GTK_STYLE_PROVIDER_PRIORITY_APPLICATION))
        layout["dismiss"].on("clicked") { self.notices = self.notices.dropLast() }
        gtk_window_set_application(object.cast(), application.cast())
        gtk_window_present(object.cast())
    }

    /// Makes the action that the layout calls `win.NAME`.
    @discardableResult
    func addAction(_ name: String, _ work: @escaping @MainActor () async throws -> Void) -> Object {
        let action = Object(g_simple_action_new(name, nil))
        action.on("activate") { self.attempt(work) }
        g_action_map_add_action(object.cast(), action.cast())
        return action
    }

    /// Starts some work, and tells the user if it fails.
    func attempt(_ work: @escaping @MainActor () async throws -> Void) {
        Task {
            do {
                try await work()
            } catch {
                tell("\(error)")
            }
        }
    }

    /// The latest notice is shown, and dismissing it brings back the one before.
    func tell(_ notice: String) { notices = notices.filter { $0 != notice } + [notice] }

    func destroy() { gtk_window_destroy(object.cast()) }
}
