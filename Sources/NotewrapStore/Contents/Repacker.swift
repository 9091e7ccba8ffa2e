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
        guard case .blob(let blob) = container, try entries.entry(naming: blob.hash) == nil else { return nil }
        return blob
    }

    /// Takes pieces that are grouped by container. Only the last step holds up other writers.
    ///
    /// - Parameter lasting: Keeps the new blobs even if no entry ever names them.
    package func move(_ groups: [[Piece]], toEpoch epoch: Int, lasting: Bool = false) throws {
        guard !groups.isEmpty else { return }
        _ = try environment.map(
            groups, with: { try contents.makeWriter(epoch: epoch, lasting: lasting) }, finish: { try $0.finish() },
            { pieces, writer in
                try errand.cancellation.check()
                let reader = PieceReader(contents)
                for piece in pieces { try writer.place(reader.read(piece), as: piece.content) }
            })
        try transaction.write {}
    }

    /// Lists the notes so that they cite only blobs.
    ///
    /// - Parameter mustMove: Picks the blobs to copy from, given the bytes that the notes use of each.
    package func manifest(
        of notes: [NoteRecord], epoch: Int, lasting: Bool, mustMove: (BlobReference, Int) throws -> Bool
    ) throws -> Manifest {
        func listed() throws -> [Change] {
            try notes.map {
                Change(id: $0.id, version: $0.version, pieces: try contents.requirePieces(of: $0.version.content))
            }
        }
        var seen: Set<Digest> = []
        let groups = try listed().flatMap(\.pieces).filter { seen.insert($0.content.hash).inserted }
            .grouped(by: \.container)
        let moving = try groups.filter { container, pieces in
            try container.blob.map { try mustMove($0, pieces.reduce(0) { $0 + $1.content.size }) } ?? true
        }
        try move(moving.map(\.elements), toEpoch: epoch, lasting: lasting)
        return Manifest(changes: try listed())
    }

    /// The manifest of a checkpoint.
    ///
    /// - Parameter isWasteful: Picks blobs of the vault to copy from too.
    package func checkpoint(
        of versions: [NoteID: NoteVersion], epoch: Int, isWasteful: (BlobReference, Int) -> Bool = { _, _ in false }
    ) throws -> Manifest {
        let notes = versions.map(NoteRecord.init).sorted(byPath: \.version.path)
        return try manifest(of: notes, epoch: epoch, lasting: true) { blob, used in
            // A blob that is not in the vault may hold text that was never meant to be sent, or has been pruned.
            try draft(.blob(blob)) != nil ? blob.epoch != epoch || used < blob.size : isWasteful(blob, used)
        }
    }
}
