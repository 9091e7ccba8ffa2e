import CGTK
import Notewrap

/// The text behind a text view.
final class TextBuffer {
    let object: Object = Object(gtk_text_buffer_new(nil))

    init(_ text: String, shownIn view: Object) {
        gtk_text_buffer_set_text(object.cast(), text, -1)
        select(from: 0, to: 0)
        gtk_text_view_set_buffer(view.cast(), object.cast())
    }

    var text: String {
        var start = GtkTextIter()
        var end = GtkTextIter()
        gtk_text_buffer_get_bounds(object.cast(), &start, &end)
        return String(taking: gtk_text_buffer_get_text(object.cast(), &start, &end, 1))
    }

    /// Applies another writer's edits, and leaves the cursor and the selection at the words where they were.
    func apply(_ edits: [TextEdit]) {
        let cursor = offset(of: gtk_text_buffer_get_insert(object.cast()))
        let anchor = offset(of: gtk_text_buffer_get_selection_bound(object.cast()))
        // Undo must not take back what someone else has typed. GTK can only forget its whole history for that.
        gtk_text_buffer_begin_irreversible_action(object.cast())
        for edit in edits {
            let range = edit.range(in: .unicodeScalars)
            var start = place(at: range.lowerBound)
            var end = place(at: range.upperBound)
            gtk_text_buffer_delete(object.cast(), &start, &end)
            gtk_text_buffer_insert(object.cast(), &start, edit.replacement, -1)
        }
        gtk_text_buffer_end_irreversible_action(object.cast())
        select(
            from: edits.position(of: anchor, in: .unicodeScalars), to: edits.position(of: cursor, in: .unicodeScalars))
    }

    private func select(from anchor: Int, to cursor: Int) {
        var anchor = place(at: anchor)
        var cursor = place(at: cursor)
        gtk_text_buffer_select_range(object.cast(), &cursor, &anchor)
    }

    private func place(at offset: Int) -> GtkTextIter {
        var place = GtkTextIter()
        gtk_text_buffer_get_iter_at_offset(object.cast(), &place, Int32(offset))
        return place
    }

    private func offset(of mark: UnsafeMutablePointer<GtkTextMark>) -> Int {
        var place = GtkTextIter()
        gtk_text_buffer_get_iter_at_mark(object.cast(), &place, mark)
        return Int(gtk_text_iter_get_offset(&place))
    }
}
