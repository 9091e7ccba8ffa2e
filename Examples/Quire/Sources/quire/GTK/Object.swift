import CGTK

/// A reference to a widget, or any other GObject.
final class Object {
    let pointer: gpointer

    /// Takes over the reference that a `new` function returns, floating or not.
    init(_ new: gpointer) { pointer = g_object_take_ref(new) }

    convenience init(_ new: OpaquePointer) { self.init(gpointer(new)) }

    isolated deinit { g_object_unref(pointer) }

    /// The pointer as the type that a C function wants. As in C, GTK checks it when the function is called.
    func cast<Instance>() -> UnsafeMutablePointer<Instance> { pointer.assumingMemoryBound(to: Instance.self) }

    func cast() -> OpaquePointer { OpaquePointer(pointer) }

    /// Keeps `action` for as long as the GObject lives.
    func on(_ signal: String, _ action: @escaping () -> Void) {
        // Swapped, the data is every signal's first argument, and the others can be ignored.
        g_signal_connect_data(
            pointer, signal, unsafeBitCast(Callback.call, to: GCallback.self), Callback.retained(action),
            { data, _ in Callback.release(data) }, G_CONNECT_SWAPPED)
    }

    var isVisible: Bool {
        get { gtk_widget_get_visible(cast()) != 0 }
        set { gtk_widget_set_visible(cast(), newValue ? 1 : 0) }
    }

    var isSensitive: Bool {
        get { gtk_widget_get_sensitive(cast()) != 0 }
        set { gtk_widget_set_sensitive(cast(), newValue ? 1 : 0) }
    }

    /// Of a label. It is never taken as markup.
    var label: String {
        get { String(cString: gtk_label_get_text(cast())) }
        set { gtk_label_set_text(cast(), newValue) }
    }

    /// Of an entry.
    var text: String {
        get { String(cString: gtk_editable_get_text(cast())) }
        set { gtk_editable_set_text(cast(), newValue) }
    }
}

extension String {
    /// Copies and frees a string that GLib has handed over.
    init(taking text: UnsafeMutablePointer<CChar>) {
        self.init(cString: text)
        g_free(text)
    }
}
