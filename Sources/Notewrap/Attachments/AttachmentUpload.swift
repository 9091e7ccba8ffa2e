import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Streams chunks from the folder's files to the relay. Workers read, check and seal them while this thread sends.
struct AttachmentUpload {
    struct Part {
        let whole: Content
        let chunk: Content
        let offset: Int
        let source: MirroredFiles.Source
    }

    private struct Sealed {
        var blob: Bytes?
        var pieces: [Piece] = []
        var unreadable: [Content] = []
        var size: Int = 0
    }

    let link: RelayLink
    let log: VerifiedLog
    let contents: ContentStore
    let transaction: Transaction
    let errand: Errand
    let environment: Environment

    /// Notes where the chunks went. Returns those that their files no longer have.
    func run(_ parts: [Part]) throws -> Set<Content> {
        guard !parts.isEmpty else { return [] }
        // A large file's chunks each get a blob, so that a prune can drop them one by one.
        let packs = parts.batches(limit: Piece.sizeLimit) { $0.whole == $0.chunk ? $0.chunk.size : Piece.sizeLimit }
        let sealer = try contents.sealer(epoch: log.chain.keyring.epoch)
        environment.observe(.moved(.fromFolder))
        let random = environment.random
        let threads = environment.workers > 1 ? environment.workers : 0
        var unreadable: Set<Content> = []
        var milestones = UploadMilestones(clock: environment.clock)
        let outcome = Result {
            try environment.progress.measuring(.uploading, total: parts.reduce(0) { $0 + $1.chunk.size }) {
                try Conveyor.run(
                    count: packs.count, threads: threads, ahead: min(threads, 8) + 12,
                    make: { try Self.seal(packs[$0], with: sealer, random) }
                ) { conveyor in
                    try link.client().upload {
                        while let sealed = try conveyor.next() {
                            unreadable.formUnion(sealed.unreadable)
                            environment.progress.advance(by: sealed.size)
                            guard let blob = sealed.blob else { continue }
                            try contents.noteChecked(sealed.pieces)
                            if milestones.isReached(with: blob.count) { try transaction.write(durable: false) {} }
                            return blob
                        }
                        return nil
                    }
                }
            }
        }
        let commit = Result { try transaction.write(durable: false) {} }
        try outcome.get()
        try commit.get()
        return unreadable
    }

    private static func seal(_ pack: [Part], with sealer: Sealer, _ random: any RandomSource) throws -> Sealed {
        var result = Sealed(size: pack.reduce(0) { $0 + $1.chunk.size })
        var data: Bytes = []
        var places: [(chunk: Content, offset: Int)] = []
        for part in pack {
            guard let bytes = part.source.chunk(part.chunk, at: part.offset) else {
                result.unreadable.append(part.chunk)
                continue
            }
            places.append((part.chunk, data.count))
            if data.isEmpty { data = bytes } else { data += bytes }
        }
        guard !places.isEmpty else { return result }
        let (reference, blob) = try sealer.blob(of: data[...], random: random)
        result.blob = blob
        result.pieces = places.map { Piece(content: $0.chunk, container: .attachment(reference), offset: $0.offset) }
        return result
    }
}
