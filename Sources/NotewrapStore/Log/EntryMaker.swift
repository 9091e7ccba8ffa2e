import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Seals and signs the change or the checkpoint that follows the verified log. Nothing is sent.
package struct EntryMaker {
    /// What an entry may carry of contents, and again of its manifest.
    package static let inlineLimit: Int = 16 << 10

    let log: VerifiedLog
    let contents: ContentStore
    let environment: Environment

    /// Spills the manifest into drafts if it is long.
    ///
    /// - Parameter advice: What to do if it is too long even for that.
    package func body(of manifest: Manifest, data: Bytes = [], advice: String = "") throws -> ChangeBody {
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
        let sealer = try log.keys.sealer(epoch: log.chain.keyring.epoch)
        body.manifestTail = []
        body.manifestBlobs = try environment.map(
            Array(stride(from: 0, to: encoded.count, by: Piece.sizeLimit)), with: {},
            { start, _ in
                try contents.store(Bytes(encoded[start...].prefix(Piece.sizeLimit)), pieces: [], sealer: sealer)
            })
        return body
    }

    /// - Parameter blobs: The drafts that it adds to the vault, besides those of its manifest.
    package func change(_ body: ChangeBody, blobs: [Digest] = []) throws -> Entry {
        try entry(.change, body.encoded, blobs: blobs + body.manifestBlobs.map(\.hash))
    }

    package func checkpoint(_ body: ChangeBody, revision: Int, blobs: [Digest]) throws -> Entry {
        try entry(
            .checkpoint, CheckpointBody(revision: revision, body: body).encoded,
            blobs: blobs + body.manifestBlobs.map(\.hash))
    }

    private func entry(_ kind: Header.Kind, _ plaintext: Bytes, blobs: [Digest]) throws -> Entry {
        try log.requireWritable()
        let writeID: RandomID = environment.random.value()
        let sealed = try log.keys.sealer(epoch: log.chain.keyring.epoch).seal(
            plaintext, as: kind == .change ? .change : .checkpoint, id: writeID, random: environment.random)
        return try Entry(
            kind, after: log.chain, writeID: writeID, body: sealed, blobs: blobs, signer: log.device.signing)
    }
}
