import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// What a change or a checkpoint says.
package struct Statement {
    package let manifest: Manifest
    /// The blobs that the manifest itself is in.
    package let manifestBlobs: [BlobReference]
    /// The writer's clock.
    package let time: Int64
    /// The revision that it leads to, or restates.
    package let revision: Int
    /// Once it has been validated, the whole texts for which its writer sealed wrong bytes.
    package fileprivate(set) var wrong: Set<StoredContent> = []

    /// Opens an entry that has been validated before.
    package init(of item: LogItem, in source: some BlobSource, preparing: ([BlobReference]) throws -> Void = { _ in })
        throws
    {
        let opened = try Self.body(of: item, in: source)
        let body = opened.body
        guard body.manifestBlobs.reduce(0, { $0 + $1.size }) <= Manifest.sizeLimit else {
            throw FormatError("its list of changes is over \(Manifest.sizeLimit) bytes")
        }
        try preparing(body.manifestBlobs)
        var encoded: Bytes = []
        for blob in body.manifestBlobs { encoded += try source.open(.blob(blob)) }
        encoded += body.manifestTail
        manifest = try Manifest(decoding: encoded)
        manifestBlobs = body.manifestBlobs
        time = body.time
        revision = opened.revision
    }

    /// The blobs that a device needs to open the entry and read its texts.
    package var textBlobs: [Digest] {
        var blobs = manifestBlobs.map(\.hash)
        for change in manifest.changes {
            change.forEachPiece { piece in
                if case .blob(let blob) = piece.container.holder, blob.hash != blobs.last { blobs.append(blob.hash) }
            }
        }
        return blobs
    }

    static func body(of item: LogItem, in source: some BlobSource) throws -> CheckpointBody {
        try item.entry.header.kind == .checkpoint
            ? source.body(of: item) : CheckpointBody(revision: item.sequence, body: source.body(of: item))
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

    /// - Parameter opened: The entry's statement, if the caller has it already.
    /// - Parameter isChecked: Whether these very pieces are already known to hold this content.
    package func validStatement(of item: LogItem, opened: Statement? = nil, isChecked: (StoredContent) throws -> Bool)
        throws -> Statement
    {
        guard item.entry.body != nil else { throw Unavailable(entry: item.sequence) }
        func require(_ blobs: [BlobReference]) throws {
            for blob in blobs { try requireVisible(.blob(blob), from: item) }
            try supplier.requireBlobs(blobs.map(\.hash))
        }
        if let opened { try require(opened.manifestBlobs) }
        var statement = try opened ?? Statement(of: item, in: source, preparing: require)
        guard item.entry.header.kind == .change || statement.manifest.changes.allSatisfy({ $0.version != nil }) else {
            throw FormatError("a checkpoint has a deletion")
        }
        statement.wrong = try validate(statement.manifest, of: item, isChecked: isChecked)
        return statement
    }

    /// Checks all that does not depend on the index, and fetches the texts. It leaves attachments on the relay, and
    /// differences to whoever has their bases.
    ///
    /// - Returns: The whole texts that are not what they are said to be. In format 1, one makes the entry invalid.
    @discardableResult
    package func validate(_ manifest: Manifest, of item: LogItem, isChecked: (StoredContent) throws -> Bool) throws
        -> Set<StoredContent>
    {
        let header = item.entry.header
        try manifest.checkShape()
        if header.version == 1 { try manifest.requireVersion1() }
        try manifest.checkPlaces(version: Int(header.version), isCheckpoint: header.kind == .checkpoint)
        let cited = manifest.changes.flatMap(\.contents)
        let all = cited.flatMap(\.pieces).grouped(by: \.container)
        for (container, _) in all { try requireVisible(container, from: item) }
        let unchecked = try cited.filter { try !$0.isAttachment && !isChecked($0) }
        let groups = unchecked.count == cited.count ? all : unchecked.flatMap(\.pieces).grouped(by: \.container)
        // A device that started from a checkpoint has only the old blobs that were live then.
        try supplier.requireBlobs(groups.compactMap(\.key.holder.blob?.hash))
        let wrongPieces = try environment.map(
            groups.filter { $0.key.holder == $0.key }, with: {},
            { group, _ in
                try cancellation.check()
                return try wrong(among: group.elements, in: group.key, header)
            })
        let wrongWholes = try environment.map(
            unchecked.filter { $0.pieces.count > 1 }, with: {},
            { stored, _ in try isSound(header) { try checkWhole(stored) } ? [] : [stored] })
        let bad = Set(wrongPieces.joined())
        return Set(bad.isEmpty ? [] : unchecked.filter { $0.pieces.contains(where: bad.contains) }).union(
            wrongWholes.joined())
    }

    private func isSound(_ header: Header, _ check: () throws -> Void) throws -> Bool {
        do {
            try check()
            return true
        } catch let error where error.blamesWriter && header.version > 1 {
            return false
        }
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

    private func wrong(among pieces: [Piece], in container: Container, _ header: Header) throws -> [Piece] {
        var data: Bytes = []
        guard try isSound(header, { data = try source.open(container) }) else { return pieces }
        return try pieces.filter { piece in
            try !isSound(header) {
                guard try piece.slice(of: data).withUnsafeBytes(Digest.init(of:)) == piece.content.hash else {
                    throw FormatError("a content has a wrong hash")
                }
            }
        }
    }

    private func requireVisible(_ container: Container, from item: LogItem) throws {
        switch container {
        case .entry(let sequence):
            // Bodies cannot be kept across a prune one by one, so no entry may depend on another's.
            guard sequence == item.sequence, item.entry.header.kind == .change else {
                throw FormatError("it cites another entry's body")
            }
        case .difference(let difference): try requireVisible(difference.container, from: item)
        case .nowhere: break
        case .blob(let blob), .attachment(let blob):
            guard (1...item.epoch).contains(blob.epoch), try source.entry(naming: blob.hash) ?? .max <= item.sequence
            else {
                throw FormatError("it cites a blob that is not in the vault")
            }
        }
    }
}

extension Error {
    /// Whether an entry that fails in this way was written wrongly.
    package var blamesWriter: Bool {
        if case .libraryFailure? = self as? CryptoError { return false }
        return self is FormatError || self is CryptoError
    }
}
