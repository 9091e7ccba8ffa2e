import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Sending the outbox.
extension Replica {
    private static let batchChanges: Int = 100_000
    private static let batchBytes: Int = 128 << 20
    /// Up to these sizes, trying costs less than asking whether the quota has room. Small notes get more: they fill
    /// what room there is, so the next try is refused at once, while a large file would go up in part each time.
    private static let unaskedBytes: Int = 64 << 20
    private static let unaskedBytesInLargeFiles: Int = 2 << 20

    /// Sends every unsent change that is not postponed. The log must have been pulled just before.
    ///
    /// What the quota has no room for is left in `shortage`, so that the rest of the sync can go on.
    ///
    /// - Parameter vetting: Runs before anything is sent, blobs included, and again after each pull that a lost race
    ///   makes necessary. It may change or postpone unsent changes.
    package func push(vetting: () throws -> Void = {}) throws {
        try vetting()
        try checkDeletions()
        let wasShort = shortage.take() != nil
        var isCurrent = true
        try racing {
            if !isCurrent {
                try pull()
                try vetting()
            }
            isCurrent = false
            if try !wasShort && sendAllIfItFits() { return true }
            var rationed = RationedPush(self)
            shortage = try rationed.run()
            return true
        }
    }

    func shipment() throws -> Shipment {
        Shipment(of: try index.unsentEdits()) { postponed.isEmpty || !postponed.contains($0.id) }
    }

    /// A lost branch counts as brought over only with the last of the unsent changes.
    func abandoned(completedBy shipment: Shipment) -> [Digest] { shipment.waiting.isEmpty ? state.abandoned : [] }

    func send(_ shipment: Shipment) throws {
        let (edits, abandoned) = (shipment.edits, abandoned(completedBy: shipment))
        guard !edits.isEmpty || !abandoned.isEmpty else { return }
        let inline = try inlineOrRepack(edits)
        let batches = inline == nil ? Self.batches(of: edits) : [Array(edits.indices)]
        for (number, places) in batches.enumerated() {
            try send(
                places.map { try change(for: edits[$0]) }, inline: inline ?? [],
                abandoned: number == batches.count - 1 ? abandoned : [])
            report.uploaded += places.count { (edits[$0].new ?? edits[$0].base)?.kind != .folder }
        }
    }

    private func sendAllIfItFits() throws -> Bool {
        let shipment = try shipment()
        var (size, inLargeFiles): (Int, Int) = (0, 0)
        for edit in shipment.edits {
            let bytes: Int = edit.size
            size += bytes
            if bytes > Piece.sizeLimit { inLargeFiles += bytes }
        }
        let isWorthAsking: Bool = size > Self.unaskedBytes || inLargeFiles > Self.unaskedBytesInLargeFiles
        if isWorthAsking, let usage = try client().usage(), size > usage.room / 2 { return false }
        do {
            try send(shipment)
            return true
        } catch let refusal as Refusal where refusal.code == .quotaFull {
            return false
        }
    }

    /// The unsent pieces, if the edits are small enough for one entry to carry them. If not, it readies their blobs.
    private func inlineOrRepack(_ edits: [Edit]) throws -> [Piece]? {
        let pieces = try unsentPieces(of: edits)
        let size = pieces.joined().reduce(0) { $0 + $1.content.size }
        if edits.count <= Self.batchChanges, size <= Self.inlineLimit { return Array(pieces.joined()) }
        try repack(pieces)
        return nil
    }

    /// The places of each batch's edits. Each must be valid on its own, so paths are vacated first, and renames, which
    /// may form a ring, stay together.
    private static func batches(of edits: [Edit]) -> [[Int]] {
        func rank(_ edit: Edit) -> Int {
            edit.new == nil ? 0 : edit.base.map { $0.path != edit.new?.path } == true ? 1 : 2
        }
        let (ranks, numbers) = (edits.map(rank), edits.indices)
        let units: [[Int]] =
            numbers.filter { ranks[$0] == 0 }.map { [$0] } + [numbers.filter { ranks[$0] == 1 }]
            + numbers.filter { ranks[$0] == 2 }.map { [$0] }
        func cost(_ number: Int) -> Int { max(edits[number].size, batchBytes / batchChanges) }
        return units.batches(limit: batchBytes) { $0.reduce(0) { $0 + cost($1) } }.map { Array($0.joined()) }
    }

    /// The pieces that are in none of the relay's blobs, each once, grouped by container.
    private func unsentPieces(of edits: [Edit]) throws -> [[Piece]] {
        var (seen, pieces): (Set<Digest>, [Piece]) = (Set(minimumCapacity: edits.count), [])
        pieces.reserveCapacity(edits.count)
        for edit in edits {
            try change(for: edit).forEachPiece { if seen.insert($0.content.hash).inserted { pieces.append($0) } }
        }
        return try pieces.grouped(by: \.container).filter { try $0.key.blob == nil || isDraft($0.key) != nil }
            .map(\.elements)
    }

    /// The container, if it is a blob that is not in the vault.
    func isDraft(_ container: Container) throws -> BlobReference? {
        guard case .blob(let blob) = container, try log.entry(naming: blob.hash) == nil else { return nil }
        return blob
    }

    /// Seals again whatever is inside an earlier entry, is under an older key, shares a draft with bytes that are no longer wanted, or is
    /// scattered over small drafts.
    private func repack(_ groups: [[Piece]]) throws {
        var (moving, small): ([[Piece]], [[Piece]]) = ([], [])
        for held in groups {
            guard let blob = held[0].container.blob, blob.epoch == state.chain.keyring.epoch,
                held.reduce(0, { $0 + $1.content.size }) == blob.size
            else {
                moving.append(held)
                continue
            }
            if blob.size < Piece.smallestChunk { small.append(held) }
        }
        if !moving.isEmpty || small.count > 2 { moving += small }
        guard !moving.isEmpty else { return }
        // What came from an entry is still needed if this change is undone, so its new home must not be swept up.
        let isLasting = try moving.contains { try $0[0].container.blob.map { try !log.isDraft($0.hash) } ?? true }
        try move(moving, toEpoch: state.chain.keyring.epoch, lasting: isLasting)
        try commit()
    }

    /// Copies pieces, grouped by container, into new drafts.
    func move(_ groups: [[Piece]], toEpoch epoch: Int, lasting: Bool = false) throws {
        _ = try environment.map(
            groups, with: { try contents.makeWriter(epoch: epoch, lasting: lasting) }, finish: { try $0.finish() },
            {
                pieces, writer in
                try cancellation.check()
                let reader = ContentReader(contents)
                for piece in pieces { try writer.place(reader.read(piece), as: piece.content) }
            })
    }

    private func change(for edit: Edit) throws -> Change {
        guard let pieces = try contents.pieces(of: edit.new?.content ?? .empty) else {
            throw VaultError.stateDamaged("an unsent note's content is missing from it")
        }
        let parents = try edit.ancestry.parents.compactMap { parent in
            try contents.pieces(of: parent).map { StoredContent(content: parent, pieces: $0) }
        }
        return Change(id: edit.id, version: edit.new, pieces: pieces, parents: parents, drafts: edit.ancestry.drafts)
    }

    private func send(_ changes: [Change], inline: [Piece], abandoned: [Digest]) throws {
        var manifest = Manifest(changes: changes, abandoned: abandoned)
        let blobs = try inline.isEmpty ? announceBlobs(of: manifest) : []
        var data: Bytes = []
        var inlined: [Digest: Piece] = [:]
        let reader = ContentReader(contents)
        for piece in inline {
            inlined[piece.content.hash] = Piece(
                content: piece.content, container: .entry(state.chain.head.sequence + 1), offset: data.count)
            data += try reader.read(piece)
        }
        for number in manifest.changes.indices where !inline.isEmpty {
            func relocated(_ pieces: [Piece]) -> [Piece] { pieces.map { inlined[$0.content.hash] ?? $0 } }
            manifest.changes[number].pieces = relocated(manifest.changes[number].pieces)
            manifest.changes[number].parents = manifest.changes[number].parents.map {
                StoredContent(content: $0.content, pieces: relocated($0.pieces))
            }
        }
        try append(manifest, data: data, blobs: blobs)
    }
}
