import NotewrapCrypto
import NotewrapSupport

/// Copies pieces into new drafts, for whoever cannot cite them where they are.
package struct Repacker {
    let entries: LocalLog
    let contents: ContentStore
    let transaction: Transaction
    let errand: Errand
    let environment: Environment

    /// The container, if it is a blob that is not in the vault.
    package func draft(_ container: Container) throws -> BlobReference? {
        guard let blob = container.blob, try entries.entry(naming: blob.hash) == nil else { return nil }
        return blob
    }

    /// Takes pieces that are grouped by container. Only the last step holds up other writers.
    ///
    /// - Parameter lasting: Keeps the new blobs even if no entry ever names them.
    package func move(_ groups: [[Piece]], as kind: ContentKind, toEpoch epoch: Int, lasting: Bool = false) throws {
        guard !groups.isEmpty else { return }
        _ = try environment.map(
            groups, with: { try contents.makeWriter(epoch: epoch, lasting: lasting) }, finish: { try $0.finish() },
            { pieces, writer in
                try errand.cancellation.check()
                let reader = PieceReader(contents)
                for piece in pieces { try writer.place(reader.read(piece), as: piece.content, kind: kind) }
            })
        try transaction.write {}
    }

    /// Readies pieces that are in none of the vault's blobs for an upload. It seals again whatever is inside an earlier
    /// entry, is under an older key, shares a draft with bytes that are no longer wanted, or is scattered over small drafts.
    package func makeSendable(_ groups: [[Piece]], as kind: ContentKind, epoch: Int) throws {
        var moving: [[Piece]] = []
        var small: [[Piece]] = []
        for held in groups {
            guard let blob = try draft(held[0].container), blob.epoch == epoch,
                held.reduce(0, { $0 + $1.content.size }) == blob.size
            else {
                moving.append(held)
                continue
            }
            if blob.size < Piece.smallestChunk { small.append(held) }
        }
        if !moving.isEmpty || small.count > 2 { moving += small }
        // What came from an entry is still needed if this change is undone, so its new home must not be swept up.
        let isLasting = try moving.contains { try $0[0].container.blob.map { try !entries.isDraft($0.hash) } ?? true }
        try move(moving, as: kind, toEpoch: epoch, lasting: isLasting)
    }

    /// Lists the notes so that they cite only blobs. One that is neither `elsewhere` nor in the database gets no place.
    ///
    /// - Parameter elsewhere: Where attachments are that are not to be taken from the database.
    /// - Parameter mustMove: Picks the blobs to copy from, given the bytes that the notes use of each.
    package func manifest(
        of notes: [NoteRecord], elsewhere: [NoteID: [Piece]], epoch: Int, lasting: Bool,
        mustMove: (BlobReference, Int) throws -> Bool
    ) throws -> Manifest {
        var unplaced = notes.filter { elsewhere[$0.id] == nil }.map(\.version.content)
        for kind in ContentKind.allCases {
            let found = try unplaced.map { try contents.pieces(of: $0, as: kind) }
            unplaced = zip(unplaced, found).filter { $1 == nil }.map(\.0)
            var seen: Set<Digest> = []
            let groups = found.flatMap { $0 ?? [] }.filter { seen.insert($0.content.hash).inserted }.grouped(
                by: \.container)
            let moving = try groups.filter { container, pieces in
                try container.blob.map { try mustMove($0, pieces.reduce(0) { $0 + $1.content.size }) } ?? true
            }
            try move(moving.map(\.elements), as: kind, toEpoch: epoch, lasting: lasting)
        }
        let changes = try notes.map { note in
            let content = note.version.content
            let pieces =
                try elsewhere[note.id] ?? contents.pieces(of: content) ?? StoredContent(unplaced: content).pieces
            return Change(id: note.id, version: note.version, pieces: pieces)
        }
        return Manifest(changes: changes)
    }

    /// The manifest of a checkpoint.
    ///
    /// - Parameter isWasteful: Picks blobs of the vault to copy from too.
    package func checkpoint(
        of versions: [NoteID: NoteVersion], elsewhere: [NoteID: [Piece]], epoch: Int,
        isWasteful: (BlobReference, Int) -> Bool = { _, _ in false }
    ) throws -> Manifest {
        let notes = versions.map(NoteRecord.init).sorted(byPath: \.version.path)
        return try manifest(of: notes, elsewhere: elsewhere, epoch: epoch, lasting: true) { blob, used in
            // A blob that is not in the vault may hold text that was never meant to be sent, or has been pruned.
            try draft(.blob(blob)) != nil ? blob.epoch != epoch || used < blob.size : isWasteful(blob, used)
        }
    }
}
