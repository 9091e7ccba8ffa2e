import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Estimates how much of the quota unsent changes would take. It errs a little on the high side.
struct QuotaPrices {
    /// The smallest entry, with its header.
    static let entry: Int = 2048
    /// For a change's and a piece's lines in the manifest.
    private static let change: Int = 80
    private static let piece: Int = 160

    private let log: LocalLog
    private let contents: ContentStore
    /// What each draft counts for on the relay. Zero for a blob that is in the vault.
    private var blobs: [Digest: Int] = [:]

    init(log: LocalLog, contents: ContentStore) {
        self.log = log
        self.contents = contents
    }

    /// The price of each piece of these contents, by its hash.
    mutating func pieces(of wanted: [Content]) throws -> [Digest: Int] {
        var prices: [Digest: Int] = [:]
        for content in wanted {
            if let pieces = try contents.pieces(of: content) {
                for piece in pieces { prices[piece.content.hash] = try price(of: piece) }
            } else if try contents.files.has(content) {
                for chunk in try contents.chunks(ofAttachment: content) ?? [] {
                    prices[chunk.hash] = try price(ofFiles: chunk)
                }
            }
        }
        return prices
    }

    /// The cheapest of the edits that fit in `room` together, and their price. A piece that they share counts once.
    mutating func cheapest(of edits: [Edit], within room: Int) throws -> (ids: Set<NoteID>, price: Int) {
        let offers = try edits.map { edit in
            let pieces = try pieces(of: edit.contents)
            let listing = Self.change + (edit.new?.path.bytes.count ?? 0) + pieces.count * Self.piece
            return (id: edit.id, pieces: pieces, listing: listing, alone: pieces.values.reduce(listing, +))
        }
        var ids: Set<NoteID> = []
        var paid: Set<Digest> = []
        var total = Self.entry
        for offer in offers.sorted(by: { $0.alone < $1.alone }) {
            let price = offer.pieces.reduce(offer.listing) { $0 + (paid.contains($1.key) ? 0 : $1.value) }
            guard total + price <= room else { continue }
            ids.insert(offer.id)
            paid.formUnion(offer.pieces.keys)
            total += price
        }
        return (ids, total)
    }

    /// Nothing says how well it will compress.
    private func price(ofFiles chunk: Content) throws -> Int {
        let isSent =
            try contents.checkedPlace(of: chunk)?.container.blob.flatMap { try log.entry(naming: $0.hash) } != nil
        return isSent ? 0 : Envelope.paddedSize(chunk.size) * 257 / 256 + Limits.blobOverhead
    }

    /// A piece's share of its draft, which has been compressed and padded already.
    private mutating func price(of piece: Piece) throws -> Int {
        guard let blob = piece.container.blob else { return piece.content.size }
        let whole =
            try blobs[blob.hash]
            ?? (log.entry(naming: blob.hash) == nil ? (log.blobSize(blob.hash) ?? 0) + Limits.blobOverhead : 0)
        blobs[blob.hash] = whole
        // A small draft is mostly padding, which its pieces lose when they are sent together.
        return min(whole * piece.content.size / max(blob.size, 1), piece.content.size * 9 / 8)
    }
}
