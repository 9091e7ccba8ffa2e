import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Making entries of manifests, and putting them on the log.
extension Replica {
    /// What an entry may carry of contents, and again of its manifest.
    static let inlineLimit: Int = 16 << 10
    /// Blobs of up to this size in all go with the entry, in the same request.
    private static let rideLimit: Int = 256 << 10

    /// The blobs that the manifest's entry must add. One header names only so many, so any more go ahead in entries
    /// that change nothing.
    func announceBlobs(of manifest: Manifest) throws -> [Digest] {
        var containers: [Container] = []
        for change in manifest.changes {
            change.forEachPiece { if containers.last != $0.container { containers.append($0.container) } }
        }
        var blobs = try containers.grouped { $0 }.compactMap { try isDraft($0.key)?.hash }
        while blobs.count > Limits.blobsInEntry / 2 {
            try append(Manifest(changes: []), data: [], blobs: Array(blobs.prefix(Limits.blobsInEntry)))
            blobs = Array(blobs.dropFirst(Limits.blobsInEntry))
        }
        return blobs
    }

    func append(_ manifest: Manifest, data: Bytes, blobs: [Digest]) throws {
        let body = try body(of: manifest, data: data, advice: "Undo some renames, sync, and go on.")
        let entry = try entry(.change, body.encoded, blobs: blobs + body.manifestBlobs.map(\.hash))
        try forgettingIfRefused(entry) { try submit([entry]) { try expect(entry) } }
    }

    /// Appends a manifest that cites no content and is within `inlineLimit`, by the route that a full account has left.
    func appendDeletion(_ manifest: Manifest) throws {
        let entry = try entry(.change, body(of: manifest, data: [], advice: "").encoded, blobs: [])
        try expect(entry)
        try forgettingIfRefused(entry) { try client().appendDeletion(entry) }
        try accept([entry], slots: [])
        try applyLog()
    }

    /// If the reply is lost, this is how the entry will be recognised, and not merged with later edits to itself. A
    /// prune may have taken its body from the relay by then.
    private func expect(_ entry: Entry) throws {
        state.inFlight = state.inFlight.suffix(255) + [entry.header.writeID]
        try commit { try log.addBlob(entry.body ?? [], hash: entry.header.bodyHash, isDraft: true) }
    }

    private func forgettingIfRefused(_ entry: Entry, _ send: () throws -> Void) throws {
        do {
            try send()
        } catch let refusal as Refusal where refusal.code == .quotaFull {
            state.inFlight.removeAll { $0 == entry.header.writeID }
            throw refusal
        }
    }

    /// Spills the manifest into drafts if it is long.
    func body(of manifest: Manifest, data: Bytes, advice: String) throws -> ChangeBody {
        let encoded = manifest.encoded
        do {
            try manifest.checkShape()
            guard encoded.count <= Piece.sizeLimit * Limits.blobsInEntry / 2 else {
                throw FormatError("its list of notes is too long")
            }
        } catch {
            throw VaultError(.invalidInput, "This cannot go in one upload: \(error). \(advice)")
        }
        var body = ChangeBody(time: environment.clock.now, data: data, manifestBlobs: [], manifestTail: encoded)
        guard encoded.count > Self.inlineLimit else { return body }
        let sealer = try state.sealer(epoch: state.chain.keyring.epoch)
        body.manifestTail = []
        body.manifestBlobs = try environment.map(
            Array(stride(from: 0, to: encoded.count, by: Piece.sizeLimit)), with: {},
            { start, _ in
                try contents.store(Bytes(encoded[start...].prefix(Piece.sizeLimit)), pieces: [], sealer: sealer)
            })
        return body
    }

    /// Seals and signs this device's next change or checkpoint.
    func entry(_ kind: Header.Kind, _ plaintext: Bytes, blobs: [Digest]) throws -> Entry {
        let (writeID, sealer): (RandomID, Sealer) = (
            environment.random.value(), try state.sealer(epoch: state.chain.keyring.epoch)
        )
        return try Entry(
            kind, after: state.chain, writeID: writeID,
            body: sealer.seal(
                plaintext, as: kind == .change ? .change : .checkpoint, id: writeID, random: environment.random),
            blobs: blobs, signer: device.signing)
    }

    /// Sends the entries with their blobs, in one transaction, and applies them.
    func submit(_ entries: [Entry], lastOfAll prepare: () throws -> Void = {}) throws {
        var request = AppendRequest(entries: entries, slots: [], blobs: [])
        let named = entries.flatMap(\.header.blobs)
        if try named.reduce(0, { try $0 + (log.blobSize($1) ?? 0) }) <= Self.rideLimit {
            request.blobs = try named.compactMap(log.blob)
        } else {
            try uploadBlobs(named)
        }
        try prepare()
        try client().append(request)
        try accept(entries, slots: [])
        try applyLog()
    }
}
