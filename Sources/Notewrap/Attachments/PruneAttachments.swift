import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// A prune's care for contents that this device may not have. What it drops may be the only good version of a note.
struct PruneAttachments {
    let resupply: Resupply
    let push: Push
    let restorer: Restorer

    private var audit: AttachmentAudit { resupply.audit }
    private var fetch: AttachmentFetch { audit.fetch }
    private var placements: Placements { fetch.placements }

    /// Checks the attachments that will stay, and writes each damaged note anew.
    func check(cut: Int) throws {
        let live = try audit.live().map(\.note)
        let atCut = try stored(at: cut).map(\.note)
        _ = try audit.check((live + atCut).filter(isUnchecked))
        try writeDamagedAnew()
        try resupply.run()
        let lacking = try resupply.lost()
        guard lacking.isEmpty else { throw VaultError.attachmentsMissing(lacking.map { "\($0.version.path)" }) }
    }

    /// Where the checkpoint at the cut says that its attachments are. It leaves out those that have been fetched to be
    /// packed anew.
    func places(at cut: Int, isWasteful: (BlobReference, Int) -> Bool) throws -> [NoteID: [Piece]] {
        let live = Dictionary(try audit.live().map { ($0.stored.content, $0.stored) }) { $1 }
        var chosen: [(note: NoteRecord, stored: StoredContent)] = []
        for (note, own) in try stored(at: cut) {
            let content = note.version.content
            let candidates = try [live[content], placements.checked(content), own].compactMap { $0 }
            let good = try candidates.first { try placements.isInVault($0) && !fetch.citations.isFalse($0) }
            chosen.append((note, good ?? StoredContent(unplaced: content)))
        }
        let used = Dictionary(
            Set(chosen.flatMap(\.stored.pieces)).map { ($0.container, $0.content.size) }, uniquingKeysWith: +)
        let wasteful = chosen.filter { _, stored in
            stored.pieces.contains { piece in
                piece.container.blob.map { isWasteful($0, used[piece.container] ?? 0) } == true
            }
        }
        let fetched = try fetch.run(wasteful.map { Want($0.note) }, into: AttachmentKeeper.database)
        return Dictionary(
            chosen.filter { fetched[$0.stored.content] != .fetched }.map { ($0.note.id, $0.stored.pieces) }
        ) { $1 }
    }

    private func isUnchecked(_ note: NoteRecord) throws -> Bool {
        let content = note.version.content
        guard try fetch.contents.pieces(of: content, as: .text) == nil else { return false }
        guard let checked = try placements.checked(content) else { return true }
        return try placements.cited(content, by: note.id) ?? checked != checked
    }

    /// The attachments after that revision, in the order of their paths.
    private func stored(at revision: Int) throws -> [(note: NoteRecord, stored: StoredContent)] {
        var notes: [NoteID: (note: NoteRecord, stored: StoredContent)] = [:]
        try fetch.pull.fetcher.history.replay(through: revision) { header, manifest, _ in
            for change in manifest.changes {
                notes[change.id] = nil
                guard let version = change.version,
                    let stored = try change.stored.flatMap({ try placements.attachment($0, in: header) }),
                    try fetch.contents.pieces(of: version.content, as: .text) == nil
                else { continue }
                notes[change.id] = (NoteRecord(id: change.id, version: version), stored)
            }
        }
        return Array(notes.values).sorted(byPath: \.note.version.path)
    }

    /// Sends nothing else, since no folder has had its last look at that.
    private func writeDamagedAnew() throws {
        // A stand-in may turn out to be damaged in its turn. Each round finds an earlier one.
        while case let unchecked = try fetch.citations.damaged().compactMap(\.standIn).filter({
            try !fetch.contents.isAtHand($0) && placements.checked($0) == nil
        }), !unchecked.isEmpty {
            let before = try fetch.citations.damaged().map(\.standIn)
            _ = try fetch.run(unchecked.map(Want.init(content:)), into: AttachmentSink())
            guard try fetch.citations.damaged().map(\.standIn) != before else { break }
        }
        let damaged = try fetch.citations.damaged().filter { $0.standIn != $0.content }
        guard !damaged.isEmpty else { return }
        let mended = try fetch.transaction.write { try restorer.writeAnew(damaged.map(\.id)) }
        try push.run { choose in
            try fetch.transaction.write(durable: false) {
                try choose(Set(audit.index.unsentEdits().map(\.id)).subtracting(mended))
            }
        }
        let left = try fetch.transaction.read {
            try fetch.citations.damaged().filter { $0.standIn != $0.content }.compactMap {
                try audit.index.sentVersion(of: $0.id)?.path
            }
        }
        guard left.isEmpty else {
            throw VaultError(
                .noteDamaged,
                "Nothing was pruned, since a damaged note has an unsent change: \(VaultError.list(left.sorted().map(\.description))). Sync first."
            )
        }
    }
}
