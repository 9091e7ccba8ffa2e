import NotewrapCrypto
import NotewrapSupport

/// Where the contents of one kind are. Every place in it has been seen to hold its content, but its blob may have left
/// this device since. Use it with the `ContentStore`'s lock.
final class LocationTable {
    enum Location: Equatable, BinaryCodable {
        case piece(Container, offset: Int)
        case chunks([Content])

        init(from reader: inout ByteReader) throws {
            self =
                try reader.flag() ? .chunks(try reader.list()) : .piece(try reader.value(), offset: try reader.number())
        }

        func write(to writer: inout ByteWriter) {
            switch self {
            case .piece(let container, let offset):
                writer.flag(false)
                writer.value(container)
                writer.number(offset)
            case .chunks(let chunks):
                writer.flag(true)
                writer.list(chunks)
            }
        }
    }

    /// An old text's chain can grow past the log's limit when its base gets another place.
    static let depthLimit: Int = 4 * Difference.chainLimit

    let rows: PagedTable<Content, Location>
    /// Where the drafts since the last commit put their contents. Drafts may be made outside a transaction, so this must
    /// outlast a reload.
    var unsaved: [(content: Content, location: Location)] = []
    private let presence: BlobPresence

    init(rows: PagedTable<Content, Location>, presence: BlobPresence) {
        self.rows = rows
        self.presence = presence
    }

    var isEmpty: Bool { get throws { try rows.usedPages() == .none } }

    /// Nil unless all that it takes to read the content is on this device.
    func locate(_ content: Content) throws -> [Piece]? {
        guard content.size > 0 else { return [] }
        switch try rows.get(content) {
        case nil: return nil
        case .piece(.difference(let difference), _): return try bases(of: difference).map { _ in [difference.piece] }
        case .piece(let container, let offset):
            return try presence.has(container) ? [Piece(content: content, container: container, offset: offset)] : nil
        case .chunks(let chunks):
            let pieces = try chunks.compactMap(place).filter { try presence.has($0.container) }
            return pieces.count == chunks.count ? pieces : nil
        }
    }

    /// The place of a small content or a chunk, on this device or not.
    func place(of content: Content) throws -> Piece? {
        guard case .piece(let container, let offset)? = try rows.get(content) else { return nil }
        return Piece(content: content, container: container, offset: offset)
    }

    /// A small content is its own only chunk.
    func chunks(of content: Content) throws -> [Content]? {
        guard content.size > Piece.sizeLimit else { return [content] }
        if case .chunks(let chunks)? = try rows.get(content) { return chunks }
        return nil
    }

    /// The texts that a difference rests on, the nearest first. Nil if one of them, or a patch, is not here.
    func bases(of difference: Difference) throws -> [Content]? {
        var bases: [Content] = []
        var link = difference
        while bases.count < Self.depthLimit, try presence.has(link.container) {
            bases.append(link.base)
            guard case .piece(.difference(let next), _)? = try rows.get(link.base) else {
                return try locate(link.base).map { _ in bases }
            }
            link = next
        }
        return nil
    }

    /// Takes the places that the log gives, instead of any others.
    func record(_ content: Content, in pieces: [Piece]) throws {
        for piece in pieces {
            // A device's own upload moves nothing, and must not make every page be written again.
            let location = Location.piece(piece.container, offset: piece.offset)
            if try rows.get(piece.content) != location { try rows.set(piece.content, location) }
        }
        if pieces.count > 1 { try rows.set(content, .chunks(pieces.map(\.content))) }
    }

    /// For a place that is found outside a transaction.
    func place(_ content: Content, at location: Location) throws {
        try rows.set(content, location)
        unsaved.append((content, location))
    }

    /// Every piece on the device, in a fixed order.
    func allPieces() throws -> [Piece] {
        try rows.all().filter { if case .piece = $0.value { true } else { false } }.map(\.key).sorted {
            $0.hash < $1.hash
        }
        .flatMap { try locate($0) ?? [] }
    }

    func remove(where isDead: (Content, Location) throws -> Bool) throws {
        for (content, location) in try rows.all() where try isDead(content, location) { try rows.set(content, nil) }
    }

    func reload() throws {
        rows.forget()
        for (content, location) in unsaved { try rows.set(content, location) }
    }
}

/// Locations outlive the blobs that they point into, so each blob is looked for, once.
final class BlobPresence {
    var known: [Digest: Bool] = [:]
    private let log: LocalLog

    init(_ log: LocalLog) { self.log = log }

    /// False for a difference, which also needs its base.
    func has(_ container: Container) throws -> Bool {
        guard let hash = container.blob?.hash else { return container.isEntry }
        if let answer = known[hash] { return answer }
        let answer = try log.blobSize(hash) != nil
        known[hash] = answer
        return answer
    }
}

extension Content: PageKey {
    package func withKeyBytes<Result>(_ body: (UnsafeRawBufferPointer) -> Result) -> Result {
        withUnsafeBytes(of: hash.storage.low, body)
    }
}
