import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Sends changes that have been chosen. Their notes may be written to again meanwhile.
struct Carrier {
    let appender: Appender
    let contents: ContentStore
    let repacker: Repacker
    let errand: Errand
    /// Throws if these are no longer to be sent. Uploading their blobs may have taken long.
    var confirm: ([Change]) throws -> Void = { _ in }

    private var log: VerifiedLog { appender.log }

    /// A lost branch counts as brought over only with the last of the unsent changes.
    func abandoned(completedBy shipment: Shipment) -> [Digest] {
        shipment.waiting.isEmpty ? appender.sending.abandoned : []
    }

    func hasAnything(in shipment: Shipment) -> Bool {
        !shipment.edits.isEmpty || !abandoned(completedBy: shipment).isEmpty
    }

    func send(_ shipment: Shipment) throws {
        guard hasAnything(in: shipment) else { return }
        let edits = shipment.edits
        let abandoned = abandoned(completedBy: shipment)
        let inline = try inlineOrRepack(edits)
        let batches = inline == nil ? Batching.batches(of: edits) : [Array(edits.indices)]
        for (number, places) in batches.enumerated() {
            try send(
                places.map { try change(for: edits[$0]) }, inline: inline ?? [],
                abandoned: number == batches.count - 1 ? abandoned : [])
            errand.report.uploaded += places.count { (edits[$0].new ?? edits[$0].base)?.kind != .folder }
        }
    }

    /// The unsent pieces, if the edits are small enough for one entry to carry them. If not, it readies their blobs.
    private func inlineOrRepack(_ edits: [Edit]) throws -> [Piece]? {
        let pieces = try unsentPieces(of: edits)
        let size = pieces.joined().reduce(0) { $0 + $1.content.size }
        if edits.count <= Batching.changeLimit, size <= EntryMaker.inlineLimit { return Array(pieces.joined()) }
        try repack(pieces)
        return nil
    }

    /// The pieces that are in none of the relay's blobs, each once, grouped by container.
    private func unsentPieces(of edits: [Edit]) throws -> [[Piece]] {
        var seen: Set<Digest> = Set(minimumCapacity: edits.count)
        var pieces: [Piece] = []
        pieces.reserveCapacity(edits.count)
        for edit in edits {
            try change(for: edit).forEachPiece { if seen.insert($0.content.hash).inserted { pieces.append($0) } }
        }
        return try pieces.grouped(by: \.container).filter { try $0.key.blob == nil || repacker.draft($0.key) != nil }
            .map(\.elements)
    }

    /// Seals again whatever is inside an earlier entry, is under an older key, shares a draft with bytes that are no
    /// longer wanted, or is scattered over small drafts.
    private func repack(_ groups: [[Piece]]) throws {
        let epoch = log.chain.keyring.epoch
        var moving: [[Piece]] = []
        var small: [[Piece]] = []
        for held in groups {
            guard let blob = held[0].container.blob, blob.epoch == epoch,
                held.reduce(0, { $0 + $1.content.size }) == blob.size
            else {
                moving.append(held)
                continue
            }
            if blob.size < Piece.smallestChunk { small.append(held) }
        }
        if !moving.isEmpty || small.count > 2 { moving += small }
        // What came from an entry is still needed if this change is undone, so its new home must not be swept up.
        let isLasting = try moving.contains {
            try $0[0].container.blob.map { try !log.entries.isDraft($0.hash) } ?? true
        }
        try repacker.move(moving, toEpoch: epoch, lasting: isLasting)
    }

    private func change(for edit: Edit) throws -> Change {
        let parents = try edit.ancestry.parents.compactMap { parent in
            try contents.pieces(of: parent).map { StoredContent(content: parent, pieces: $0) }
        }
        var change = Change(
            id: edit.id, version: edit.new, pieces: try contents.requirePieces(of: edit.new?.content ?? .empty),
            parents: parents, drafts: edit.ancestry.drafts)
        if edit.new == nil { change.rescuedFrom = edit.ancestry.rescuedFrom }
        return change
    }

    private func send(_ changes: [Change], inline: [Piece], abandoned: [Digest]) throws {
        var manifest = Manifest(changes: changes, abandoned: abandoned)
        let blobs = try inline.isEmpty ? appender.announceBlobs(of: manifest) : []
        var data: Bytes = []
        var inlined: [Digest: Piece] = [:]
        let reader = PieceReader(contents)
        for piece in inline {
            inlined[piece.content.hash] = Piece(
                content: piece.content, container: .entry(log.chain.head.sequence + 1), offset: data.count)
            data += try reader.read(piece)
        }
        for number in manifest.changes.indices where !inline.isEmpty {
            func relocated(_ pieces: [Piece]) -> [Piece] { pieces.map { inlined[$0.content.hash] ?? $0 } }
            manifest.changes[number].pieces = relocated(manifest.changes[number].pieces)
            manifest.changes[number].parents = manifest.changes[number].parents.map {
                StoredContent(content: $0.content, pieces: relocated($0.pieces))
            }
        }
        try appender.append(manifest, data: data, blobs: blobs) { try confirm(changes) }
    }
}
