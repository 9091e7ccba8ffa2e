import NotewrapCrypto
import NotewrapSupport

/// A database's record of the `BlobStore` that it uses. Without the tie, an empty database or a second relay would
/// take every object there for a stray, and sweep it away.
struct Placement: Equatable, Sendable, BinaryCodable {
    /// Stands for giving no `--blobs`.
    static let localOptions: String = "--blobs local"

    let options: String
    /// What the store's marker holds.
    let marker: Bytes
    /// While its objects are being moved, none is added or removed.
    private(set) var isFrozen: Bool = false

    init(of objects: any BlobStore, random: any RandomSource) {
        options = objects.options
        marker = Bytes("notewrap-relay-blobs 1 \(random.bytes(16).hex)\n".utf8)
    }

    init(from reader: inout ByteReader) throws {
        options = try reader.text(max: 8192)
        marker = try reader.bytes(max: 1024)
        isFrozen = try reader.flag()
    }

    func write(to writer: inout ByteWriter) {
        writer.text(options)
        writer.bytes(marker)
        writer.flag(isFrozen)
    }

    var frozen: Placement {
        var copy: Placement = self
        copy.isFrozen = true
        return copy
    }

    /// Ties a database that has no store yet to this one, and otherwise checks that they belong together.
    ///
    /// - Parameter objects: Nil if the blobs are to stay in the database.
    static func establish(_ objects: (any BlobStore)?, for store: any RelayStore, random: any RandomSource) throws
        -> Placement?
    {
        // The database is written first and read last, so replicas that start together agree.
        let found: Bytes? = try objects?.marker()
        let recorded: Placement? = try store.read { try $0.setting(.place) }
        if recorded?.isFrozen == true, let move: BlobMove = try store.read({ try $0.setting(.move) }) {
            throw move.unfinished
        }
        guard let objects else {
            if let recorded { throw recorded.elsewhere }
            return nil
        }
        if let recorded, recorded.marker == found { return recorded }
        if let recorded, recorded.options != objects.options { throw recorded.elsewhere }
        guard found == nil else { throw taken(objects) }

        guard try objects.isEmpty(), try !store.read({ try $0.hasObjects() }) else {
            let late: Placement? = try store.read { try $0.setting(.place) }
            if let late, try late.marker == objects.marker() { return late }
            throw late?.unmarked(objects) ?? taken(objects)
        }
        let candidate: Placement = Placement(of: objects, random: random)
        let agreed: Placement = try store.write(durable: true) { try $0.setting(.place, candidate: candidate) }
        guard agreed.options == objects.options else { throw agreed.elsewhere }
        try objects.setMarker(agreed.marker)
        return agreed
    }

    static func taken(_ objects: any BlobStore) -> BlobStoreError {
        BlobStoreError(
            "\(objects.description) holds the blobs of another database, and was left alone. Give the database that "
                + "they belong to, or an empty place. If that database is gone for good, move them away first.")
    }

    var elsewhere: BlobStoreError {
        BlobStoreError(
            "This database keeps its blobs in another place, and nothing was changed. Give \(options.printable). "
                + "'notewrap-relay blobs move' takes them elsewhere.")
    }

    func unmarked(_ objects: any BlobStore) -> BlobStoreError {
        BlobStoreError(
            "This database keeps its blobs in \(objects.description), but their marker is not there. Mount them or "
                + "put them back, or restore a backup into an empty database.")
    }
}
