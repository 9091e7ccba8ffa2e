import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Writing checkpoints.
extension Replica {
    /// Whether this device has replayed all that no prune has cut.
    package var hasWholeHistory: Bool {
        !state.hasForgiven && state.gaps.allSatisfy { $0.checkpoint == state.prune?.checkpoint }
    }

    /// Writes a checkpoint if replaying would cost a new device twice as much as a fresh one, or lead it astray.
    /// Nothing depends on it, so what goes wrong at the relay is left to a later sync.
    func checkpointIfDue() throws {
        let fresh = ReplayCost.entry + state.noteCount * ReplayCost.note + state.noteBytes
        // Left to devices that have just written, so that those that only watch do not all race to do it.
        let isDue = report.uploaded > 0 && state.backlog - fresh >= max(fresh, environment.checkpointSaving)
        guard isDue || state.owesCheckpoint, state.noteCount <= Manifest.changeLimit,
            state.noteBytes <= Manifest.contentLimit,
            try index.outbox.usedPages() == .none
        else { return }
        do {
            let manifest = try checkpointManifest(of: index.versions()) { _, _ in false }
            let blobs = try announceBlobs(of: manifest)
            let body = try body(of: manifest, data: [], advice: "")
            try submit([checkpointEntry(body, revision: state.applied, blobs: blobs)])
            report.wroteCheckpoint = true
        } catch is Refusal {
            return
        } catch let error as VaultError where [.relayUnreachable, .invalidInput].contains(error.code) {
            return
        }
    }

    func checkpointEntry(_ body: ChangeBody, revision: Int, blobs: [Digest]) throws -> Entry {
        try entry(
            .checkpoint, CheckpointBody(revision: revision, body: body).encoded,
            blobs: blobs + body.manifestBlobs.map(\.hash))
    }

    /// Lists the notes, after copying into new blobs the contents that are in none that can be cited.
    ///
    /// - Parameter isWasteful: Picks further blobs to copy from, given the bytes that the notes use of each.
    func checkpointManifest(of versions: [NoteID: NoteVersion], isWasteful: (BlobReference, Int) -> Bool) throws
        -> Manifest
    {
        let notes = Array(versions).sorted(byPath: \.value.path)
        func listed() throws -> [Change] {
            try notes.map { id, version in
                guard let pieces = try contents.pieces(of: version.content) else {
                    throw VaultError.stateDamaged("a note's content is missing from it")
                }
                return Change(id: id, version: version, pieces: pieces)
            }
        }
        var seen: Set<Digest> = []
        let epoch = state.chain.keyring.epoch
        let moving = try listed().flatMap(\.pieces).filter { seen.insert($0.content.hash).inserted }.grouped(
            by: \.container
        )
        .filter { container, pieces in
            guard let blob = container.blob else { return true }
            let used = pieces.reduce(0) { $0 + $1.content.size }
            // A blob that is not in the vault may hold text that was never meant to be sent, or has been pruned.
            return try isDraft(container) != nil ? blob.epoch != epoch || used < blob.size : isWasteful(blob, used)
        }
        if !moving.isEmpty {
            try move(moving.map(\.elements), toEpoch: epoch, lasting: true)
            try commit()
        }
        return Manifest(changes: try listed())
    }
}
