import CGTK

/// The widgets of one file in `Layouts`, by their IDs.
struct Layout {
    private let builder: Object

    init(_ file: [UInt8]) { builder = Object(gtk_builder_new_from_string(String(decoding: file, as: UTF8.self), -1)) }

    subscript(id: String) -> Object { Object(g_object_ref(gtk_builder_get_object(builder.cast(), id))) }
}
