import NotewrapSupport

/// A database's record of a move of its blobs, from the start until the old place is empty.
struct BlobMove: Equatable, BinaryCodable {
    let source: Placement
    /// Nil for the database itself.
    let target: Placement?
    /// Objects are copied in the order of their names.
    var copiedThrough: ObjectName = .zero

    init(source: Placement, target: Placement?) {
        self.source = source
        self.target = target
    }

    init(from reader: inout ByteReader) throws {
        source = try reader.value()
        target = try reader.optional()
        copiedThrough = try reader.value()
    }

    func write(to writer: inout ByteWriter) {
        writer.value(source)
        writer.optional(target)
        writer.value(copiedThrough)
    }

    var unfinished: BlobStoreError {
        BlobStoreError(
            "A move of this relay's blobs has not finished. To go on, run 'notewrap-relay blobs move "
                + "\(source.options.printable)' again with the same --to. To call it off, give the old place as --to.")
    }
}
