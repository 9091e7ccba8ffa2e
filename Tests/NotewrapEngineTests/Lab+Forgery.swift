import Notewrap
import NotewrapCrypto
import NotewrapProtocol
import NotewrapSimulation
import NotewrapSupport
import Testing

/// What device `b` can write with its own keys, once it has been stolen.
extension Lab {
    /// Of the note that `b` has at that path, or else of a new one.
    func change(_ path: NotePath, _ content: Content = .empty, in container: Container? = nil, replacing: Bool = false)
        -> Change
    {
        let known = replacing ? try? b.local(as: .read) { try $0.index.note(at: path)?.id } : nil
        return Change(
            id: known ?? chance.value(), version: NoteVersion(path: path, content: content, modified: 0),
            pieces: container.map { [Piece(content: content, container: $0, offset: 0)] } ?? [])
    }

    func forgeBlob(_ data: Bytes) throws -> (reference: BlobReference, sealed: Bytes) {
        try b.perform { try $0.store.log.keys.sealer(epoch: 1) }.blob(of: data[...], random: chance)
    }

    var nextEntry: Container {
        get throws {
            .entry(
                try b.perform {
                    try $0.pull.fetchLog()
                    return $0.store.log.chain.head.sequence + 1
                })
        }
    }

    func forge(_ manifest: Manifest, data: Bytes = [], blobs: [Bytes] = []) throws {
        try b.perform { jobs in
            try jobs.pull.fetchLog()
            let body = ChangeBody(time: 0, data: data, manifestBlobs: [], manifestTail: manifest.encoded)
            let entry = try Entry(
                .change, after: jobs.store.log.chain, writeID: .zero,
                body: jobs.store.log.keys.sealer(epoch: 1).seal(body.encoded, as: .change, id: .zero, random: chance),
                blobs: blobs.map { Digest(of: $0) }, signer: jobs.store.log.device.signing)
            try jobs.link.client().append(AppendRequest(entries: [entry], slots: [], blobs: blobs))
        }
    }
}
