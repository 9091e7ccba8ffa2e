import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// What a change or a checkpoint says.
package struct Statement {
    package let manifest: Manifest
    /// The blobs that the manifest itself is in.
    package let manifestBlobs: [Digest]
    /// The writer's clock.
    package let time: Int64
    /// The revision that it leads to, or restates.
    package let revision: Int

    /// Opens an entry that has been validated before.
    package init(of item: LogItem, in source: some BlobSource, preparing: ([BlobReference]) throws -> Void = { _ in })
        throws
    {
        let opened: CheckpointBody =
            try item.entry.header.kind == .checkpoint
            ? source.body(of: item) : CheckpointBody(revision: item.sequence, body: source.body(of: item))
        let body = opened.body
        guard body.manifestBlobs.reduce(0, { $0 + $1.size }) <= Manifest.sizeLimit else {
            throw FormatError("its list of changes is over \(Manifest.sizeLimit) bytes")
        }
        try preparing(body.manifestBlobs)
        var encoded: Bytes = []
        for blob in body.manifestBlobs { encoded += try source.open(.blob(blob)) }
        encoded += body.manifestTail
        manifest = try Manifest(decoding: encoded)
        manifestBlobs = body.manifestBlobs.map(\.hash)
        time = body.time
        revision = opened.revision
    }
}

/// Opens and checks changes and checkpoints. Every device comes to the same verdict, as does a reader of a backup.
///
/// `FormatError` and `CryptoError` blame the writer, and `Unavailable` the supplier.
package struct EntryReader {
    private let source: any BlobSource
    private let supplier: any Supplier
    private let environment: Environment
    private let cancellation: Cancellation

    package init(source: any BlobSource, supplier: any Supplier, environment: Environment, cancellation: Cancellation) {
        self.source = source
        self.supplier = supplier
        self.environment = environment
        self.cancellation = cancellation
    }

    /// - Parameter isChecked: Whether these very pieces are already known to hold this content.
    package func validStatement(of item: LogItem, isChecked: (StoredContent) throws -> Bool) throws -> Statement {
        guard item.entry.body != nil else { throw Unavailable(entry: item.sequence) }
        try supplier.requireBlobs(item.entry.header.blobs)
        let statement = try Statement(of: item, in: source) { try requireAtHand($0.map(Container.blob), for: item) }
        try validate(statement.manifest, of: item, isChecked: isChecked)
        guard item.entry.header.kind == .change || statement.manifest.changes.allSatisfy({ $0.version != nil }) else {
            throw FormatError("a checkpoint has a deletion")
        }
        return statement
    }

    /// Checks all that does not depend on the index.
    package func validate(_ manifest: Manifest, of item: LogItem, isChecked: (StoredContent) throws -> Bool) throws {
        try manifest.checkShape()
        if item.entry.header.version == 1 { try manifest.requireVersion1() }
        let cited = manifest.changes.flatMap(\.contents)
        let all = cited.flatMap(\.pieces).grouped(by: \.container)
        try requireAtHand(all.map(\.key), for: item)
        let unchecked = try cited.filter { try !isChecked($0) }
        let groups = unchecked.count == cited.count ? all : unchecked.flatMap(\.pieces).grouped(by: \.container)
        let chunked = unchecked.filter { $0.pieces.count > 1 }
        try environment.share(chunked.count + groups.count) { next in
            while let number = next() {
                try cancellation.check()
                if number < chunked.count {
                    try checkWhole(chunked[number])
                } else {
                    try check(groups[number - chunked.count].elements, in: groups[number - chunked.count].key)
                }
            }
        }
    }

    /// A device that started from a checkpoint has only the old blobs that were live then.
    private func requireAtHand(_ containers: [Container], for item: LogItem) throws {
        for container in containers { try requireVisible(container, from: item) }
        try supplier.requireBlobs(containers.compactMap(\.blob?.hash))
    }

    private func checkWhole(_ stored: StoredContent) throws {
        let whole = SHA256()
        let reader = PieceReader(source)
        for piece in stored.pieces {
            try cancellation.check()
            whole.update(try reader.read(piece))
        }
        guard whole.finish() == stored.content.hash else { throw FormatError("a content has a wrong hash") }
    }

    private func check(_ pieces: [Piece], in container: Container) throws {
        let data = try source.open(container)
        for piece in pieces where try piece.slice(of: data).withUnsafeBytes(Digest.init(of:)) != piece.content.hash {
            throw FormatError("a content has a wrong hash")
        }
    }

    private func requireVisible(_ container: Container, from item: LogItem) throws {
        switch container {
        case .entry(let sequence):
            // Bodies cannot be kept across a prune one by one, so no entry may depend on another's.
            guard sequence == item.sequence, item.entry.header.kind == .change else {
                throw FormatError("it cites another entry's body")
            }
        case .blob(let blob):
            guard (1...item.epoch).contains(blob.epoch), try source.entry(naming: blob.hash) ?? .max <= item.sequence
            else {
                throw FormatError("it cites a blob that is not in the vault")
            }
        }
    }
}

extension Error {
    /// Whether an entry that fails in this way was written wrongly.
    package var blamesWriter: Bool { self is FormatError || self is CryptoError }
}
