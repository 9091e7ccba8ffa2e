import CGTK
import Notewrap

/// A scrolling list of notes, each with a title and a line under it. GTK makes widgets only for the rows near the view.
final class RowList {
    struct Row: Equatable {
        let id: Note.ID
        let title: String
        let detail: String

        fileprivate var markup: String {
            let title = String(taking: g_markup_escape_text(title, -1))
            let detail = String(taking: g_markup_escape_text(detail, -1))
            return "<b>\(title)</b>\n<span size='small' alpha='65%'>\(detail)</span>"
        }
    }

    /// Hears only what the user selects.
    var onSelect: (Note.ID) -> Void = { _ in }
    var selection: Note.ID? { didSet { showSelection() } }
    var rows: [Row] = [] { didSet { showRows(replacing: oldValue) } }
    var widget: Object { layout["scroller"] }

    private let layout: Layout = Layout(PackageResources.Rows_ui)
    private var isUpdating: Bool = false

    init() {
        layout["selection"].on("selection-changed") { [weak self] in self?.selectionDidChange() }
    }

    private func selectionDidChange() {
        let position = Int(gtk_single_selection_get_selected(layout["selection"].cast()))
        guard !isUpdating, rows.indices.contains(position) else { return }
        selection = rows[position].id
        onSelect(rows[position].id)
    }

    /// Replaces only the stretch that differs, so that the list does not jump.
    private func showRows(replacing old: [Row]) {
        let head = zip(old, rows).prefix { $0 == $1 }.count
        let tail = zip(old[head...].reversed(), rows[head...].reversed()).prefix { $0 == $1 }.count
        let markup = rows[head..<rows.count - tail].map { g_strdup($0.markup) }
        defer { for text in markup { g_free(text) } }
        isUpdating = true
        gtk_string_list_splice(
            layout["strings"].cast(), guint(head), guint(old.count - head - tail),
            markup.map { UnsafePointer($0) } + [nil])
        showSelection()
    }

    private func showSelection() {
        isUpdating = true
        defer { isUpdating = false }
        let position = rows.firstIndex { $0.id == selection }
        gtk_single_selection_set_selected(layout["selection"].cast(), position.map(guint.init) ?? .max)
    }
}
