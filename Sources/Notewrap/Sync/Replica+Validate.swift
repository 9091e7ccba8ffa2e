import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// What a change or a checkpoint says.
struct Statement {
    let manifest: Manifest
    /// The blobs that the manifest itself is in.
    let manifestBlobs: [Digest]
    /// The writer's clock.
    let time: Int64
    /// The revision that it leads to, or restates.
    let revision: Int
}

/// Reading changes and checkpoints. `FormatError` and `CryptoError` blame the writer, and `Unavailable` the relay.
extension Replica {
    /// Opens an entry that has been validated before.
    func statement(of item: LocalLog.Item) throws -> Statement { try statement(of: item) { _ in } }

    /// Opens and validates an entry, and downloads the blobs that it needs.
    func validStatement(of item: LocalLog.Item) throws -> Statement {
        guard item.entry.body != nil else { throw Unavailable(entry: item.sequence) }
        try requireBlobs(item.entry.header.blobs)
        let statement = try statement(of: item) { try requireAtHand($0.map(Container.blob), for: item) }
        try validate(statement.manifest, of: item)
        guard item.entry.header.kind == .change || statement.manifest.changes.allSatisfy({ $0.version != nil }) else {
            throw FormatError("a checkpoint has a deletion")
        }
        return statement
    }

    private func statement(of item: LocalLog.Item, preparing: ([BlobReference]) throws -> Void) throws -> Statement {
        let opened: CheckpointBody =
            try item.entry.header.kind == .checkpoint
            ? contents.body(of: item) : CheckpointBody(revision: item.sequence, body: contents.body(of: item))
        let body = opened.body
        guard body.manifestBlobs.reduce(0, { $0 + $1.size }) <= Manifest.sizeLimit else {
            throw FormatError("its list of changes is over \(Manifest.sizeLimit) bytes")
        }
        try preparing(body.manifestBlobs)
        var encoded: Bytes = []
        for blob in body.manifestBlobs { encoded += try contents.open(.blob(blob)) }
        encoded += body.manifestTail
        return Statement(
            manifest: try Manifest(decoding: encoded), manifestBlobs: body.manifestBlobs.map(\.hash), time: body.time,
            revision: opened.revision)
    }

    /// A device that started from a checkpoint has only the old blobs that were live then.
    private func requireAtHand(_ containers: [Container], for item: LocalLog.Item) throws {
        for container in containers { try requireVisible(container, from: item) }
        try requireBlobs(containers.compactMap(\.blob?.hash))
    }

    /// Checks all that does not depend on the index. Every device comes to the same verdict.
    func validate(_ manifest: Manifest, of item: LocalLog.Item, trustingKnownContent: Bool = true) throws {
        try manifest.checkShape()
        let cited = manifest.changes.flatMap(\.contents)
        try requireAtHand(cited.flatMap(\.pieces).grouped(by: \.container).map(\.key), for: item)
        let unchecked = try cited.filter { try !trustingKnownContent || contents.pieces(of: $0.content) != $0.pieces }
        let groups = unchecked.flatMap(\.pieces).grouped(by: \.container)

        let chunked = unchecked.filter { $0.pieces.count > 1 }
        try environment.share(chunked.count + groups.count) { next in
            while let number = next() {
                try cancellation.check()
                guard number < chunked.count else {
                    try check(groups[number - chunked.count].elements, in: groups[number - chunked.count].key)
                    continue
                }
                let (whole, reader) = (SHA256(), ContentReader(contents))
                for piece in chunked[number].pieces {
                    try cancellation.check()
                    whole.update(try reader.read(piece))
                }
                guard whole.finish() == chunked[number].content.hash else {
                    throw FormatError("a content has a wrong hash")
                }
            }
        }
    }

    private func check(_ pieces: [Piece], in container: Container) throws {
        let data = try contents.open(container)
        for piece in pieces where try piece.slice(of: data).withUnsafeBytes(Digest.init(of:)) != piece.content.hash {
            throw FormatError("a content has a wrong hash")
        }
    }

    private func requireVisible(_ container: Container, from item: LocalLog.Item) throws {
        switch container {
        case .entry(let sequence):
            // Bodies cannot be kept across a prune one by one, so no entry may depend on another's.
            guard sequence == item.sequence, item.entry.header.kind == .change else {
                throw FormatError("it cites another entry's body")
            }
        case .blob(let blob):
            guard (1...item.epoch).contains(blob.epoch), try log.entry(naming: blob.hash) ?? .max <= item.sequence
            else {
                throw FormatError("it cites a blob that is not in the vault")
            }
        }
    }
}

extension Error {
    /// Whether an entry that fails in this way was written wrongly.
    var blamesWriter: Bool { self is FormatError || self is CryptoError }
}
