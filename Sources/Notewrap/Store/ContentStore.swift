import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport
import NotewrapSystem

/// Knows where each content is on this device, and opens and seals containers. Workers may share it.
package final class ContentStore {
    enum Location: Equatable, BinaryCodable {
        case piece(Container, offset: Int)
        case chunks([Content])

        init(from reader: inout ByteReader) throws {
            self =
                try reader.flag() ? .chunks(try reader.list()) : .piece(try reader.value(), offset: try reader.number())
        }

        func write(to writer: inout ByteWriter) {
            switch self {
            case .piece(let container, let offset):
                writer.flag(false)
                writer.value(container)
                writer.number(offset)
            case .chunks(let chunks):
                writer.flag(true)
                writer.list(chunks)
            }
        }
    }

    let environment: Environment
    /// Guards the database and everything below.
    private let lock: Lock = Lock()
    private let log: LocalLog
    private let state: StateRecord
    private let locations: PagedTable<Content, Location>
    /// Locations outlive the drafts that they point into, so each blob is looked for once.
    private var blobIsPresent: [Digest: Bool] = [:]
    /// Pieces that some `PackWriter` holds, but has not stored yet.
    private var claimed: Set<Digest> = []
    /// Pieces that a writer has relied on finding here, or with another writer.
    private var shared: Set<Digest> = []
    private var budget: DiskBudget
    /// Hears of each new draft, from the worker that sealed it. Set only while there are no workers.
    var draftObserver: ((BlobReference) -> Void)?

    init(store: LocalStore, log: LocalLog, state: StateRecord, environment: Environment) {
        (self.log, self.state, self.environment, locations) = (log, state, environment, store.cached(.contents))
        budget = DiskBudget(database: log.database)
    }

    /// Nil if this device does not have the content.
    package func pieces(of content: Content) throws -> [Piece]? { try lock.withLock { try locate(content) } }

    /// Reads a whole content into memory.
    package func bytes(of content: Content) throws -> Bytes {
        var bytes: Bytes = []
        try ContentReader(self).read(content) { bytes += $0 }
        return bytes
    }

    /// Stores a content as a draft.
    package func add(_ bytes: Bytes) throws -> Content {
        let writer = try makeWriter()
        let content = try writer.add(bytes)
        try writer.finish()
        return content
    }

    /// - Parameter lasting: Keeps its blobs even if no entry ever names them.
    package func makeWriter(epoch: Int? = nil, lasting: Bool = false) throws -> PackWriter {
        try lock.withLock {
            PackWriter(
                contents: self, sealer: try state.value.sealer(epoch: epoch ?? state.value.contentKeys.count),
                firstKey: try state.value.sealer(epoch: 1).key, isLasting: lasting)
        }
    }

    /// - Throws: `FormatError` or `CryptoError` if its writer made it wrongly; `VaultError` if the disk damaged it.
    func open(_ container: Container) throws -> Bytes {
        switch container {
        case .entry(let sequence):
            guard let item = try lock.withLock({ try log.item(sequence) }), item.entry.header.kind == .change else {
                throw FormatError("entry \(sequence) holds no content")
            }
            return try (body(of: item) as ChangeBody).data
        case .blob(let blob):
            let (sealed, sealer) = try lock.withLock {
                (try log.blob(blob.hash), try state.value.sealer(epoch: blob.epoch))
            }
            return try blamingDisk(unless: sealed, hasHash: blob.hash) {
                let data = try sealer.open($0, as: .blob, id: blob.id, limit: blob.size)
                guard data.count == blob.size else { throw FormatError("a blob is shorter than its reference says") }
                return data
            }
        }
    }

    /// Opens a change as a `ChangeBody`, or a checkpoint as a `CheckpointBody`.
    func body<Body: BinaryCodable>(of item: LocalLog.Item) throws -> Body {
        let (sealer, header) = (try lock.withLock { try state.value.sealer(epoch: item.epoch) }, item.entry.header)
        return try blamingDisk(unless: item.entry.body, hasHash: header.bodyHash) {
            try Body(
                decoding: sealer.open(
                    $0, as: header.kind == .change ? .change : .checkpoint, id: header.writeID,
                    limit: ChangeBody.sizeLimit))
        }
    }

    /// Seals the data into a draft, which holds these pieces.
    @discardableResult
    func store(_ data: Bytes, pieces: [(content: Content, offset: Int)], sealer: Sealer, lasting: Bool = false) throws
        -> BlobReference
    {
        let id: RandomID = environment.random.value()
        let sealed = try sealer.seal(data, as: .blob, id: id, random: environment.random)
        let blob = BlobReference(hash: Digest(of: sealed), id: id, epoch: sealer.epoch, size: data.count)
        try lock.withLock {
            try log.addBlob(sealed, hash: blob.hash, isDraft: !lasting)
            for (content, offset) in pieces {
                try locations.set(content, .piece(.blob(blob), offset: offset))
                if claimed.remove(content.hash) != nil { budget.noteStored(content.size) }
            }
        }
        draftObserver?(blob)
        return blob
    }

    /// Stores where the drafts' contents are, ahead of the commit that will refer to them.
    func storeLocations() throws { try lock.withLock { try log.database.write(durable: false, locations.flush) } }

    /// A blob as it is stored, for a thread beside the workers.
    func sealedBlob(_ hash: Digest) throws -> Bytes? { try lock.withLock { try log.blob(hash) } }

    /// Whether the caller is the one who must store this piece.
    ///
    /// - Throws: `SystemError` if the disk has no room for it.
    func claim(_ content: Content) throws -> Bool {
        try lock.withLock {
            guard try locate(content) == nil, !claimed.contains(content.hash) else {
                shared.insert(content.hash)
                return false
            }
            try budget.grant(content.size)
            claimed.insert(content.hash)
            return true
        }
    }

    /// Deletes the drafts of a content that could not be stored in full, but for those that another has come to need.
    func abandon(_ chunks: [(content: Content, blob: Digest)]) throws {
        try lock.withLock {
            let doomed = chunks.filter { !shared.contains($0.content.hash) }.map(\.blob)
            try log.removeBlobs(doomed)
            for blob in doomed { blobIsPresent[blob] = false }
        }
    }

    /// Stores a blob from the relay.
    ///
    /// - Throws: `SystemError` if the disk has no room for it.
    func receive(_ blob: Bytes, hash: Digest) throws {
        try lock.withLock {
            try budget.grant(blob.count)
            try log.addBlob(blob, hash: hash, isDraft: false)
            budget.noteStored(blob.count)
        }
    }

    /// The blobs in which some content is known to be.
    func locatedBlobs() throws -> Set<Digest> { Set(try allPieces().compactMap(\.container.blob?.hash)) }

    func setChunks(_ chunks: [Content], of content: Content) throws {
        // Another client may have cut the same content elsewhere, and its chunks are the ones that stay.
        try lock.withLock { if try locate(content) == nil { try locations.set(content, .chunks(chunks)) } }
    }

    /// Takes a location from the log, in place of any draft.
    func record(_ stored: StoredContent) throws {
        try lock.withLock {
            for piece in stored.pieces {
                // A device's own upload moves nothing, and must not make every page be written again.
                let location = Location.piece(piece.container, offset: piece.offset)
                if try locations.get(piece.content) != location { try locations.set(piece.content, location) }
            }
            if stored.pieces.count > 1 { try locations.set(stored.content, .chunks(stored.pieces.map(\.content))) }
        }
    }

    /// Every piece on the device, in a fixed order.
    func allPieces() throws -> [Piece] {
        try lock.withLock {
            try locations.all().map(\.key).filter { $0.size <= Piece.sizeLimit }.sorted { $0.hash < $1.hash }
                .flatMap { try locate($0) ?? [] }
        }
    }

    /// Forgets the contents whose bytes a prune has taken away, so that they count as new if they come back.
    func dropLocations(prunedBy prune: PruneMark) throws {
        forget()
        try lock.withLock {
            for (content, location) in try locations.all() {
                if case .piece(.entry(let sequence), _) = location, sequence <= prune.cut {
                    try locations.set(content, nil)
                }
            }
            for (content, _) in try locations.all() where try locate(content) == nil { try locations.set(content, nil) }
        }
    }

    /// Call after blobs were deleted, or changes discarded.
    func forget() {
        lock.withLock {
            blobIsPresent = [:]
            claimed = []
            shared = []
            budget = DiskBudget(database: log.database)
        }
    }

    private func locate(_ content: Content) throws -> [Piece]? {
        guard content.size > 0 else { return [] }
        switch try locations.get(content) {
        case nil: return nil
        case .piece(let container, let offset):
            if case .blob(let blob) = container {
                let isPresent = try blobIsPresent[blob.hash] ?? (log.blobSize(blob.hash) != nil)
                blobIsPresent[blob.hash] = isPresent
                guard isPresent else { return nil }
            }
            return [Piece(content: content, container: container, offset: offset)]
        case .chunks(let chunks):
            let pieces = try chunks.compactMap { try locate($0)?.first }
            return pieces.count == chunks.count ? pieces : nil
        }
    }

    /// What does not open was either written wrongly or damaged here. Only the first may be held against its writer.
    private func blamingDisk<Value>(unless sealed: Bytes?, hasHash hash: Digest, _ open: (Bytes) throws -> Value) throws
        -> Value
    {
        guard let sealed else { throw VaultError.stateDamaged("a blob or an entry is missing from it") }
        do {
            return try open(sealed)
        } catch  where Digest(of: sealed) != hash {
            throw VaultError.stateDamaged("a blob or an entry in it has changed")
        }
    }
}

extension Content: PageKey {
    package func withKeyBytes<Result>(_ body: (UnsafeRawBufferPointer) -> Result) -> Result {
        withUnsafeBytes(of: hash.storage.low, body)
    }
}

/// Reads contents for one worker, and keeps the last few containers open.
package final class ContentReader {
    private let contents: ContentStore
    private var recent: [(container: Container, data: Bytes)] = []

    package init(_ contents: ContentStore) { self.contents = contents }

    package func read(_ content: Content, into receive: (ArraySlice<UInt8>) throws -> Void) throws {
        guard let pieces = try contents.pieces(of: content) else {
            throw VaultError.stateDamaged("a note's content is missing from it")
        }
        for piece in pieces { try receive(read(piece)) }
    }

    package func bytes(of content: Content) throws -> Bytes {
        var bytes: Bytes = []
        try read(content) { bytes += $0 }
        return bytes
    }

    /// The first piece. Nil if this device lacks the content.
    package func start(of content: Content) throws -> ArraySlice<UInt8>? {
        try contents.pieces(of: content).map { try $0.first.map(read) ?? [] }
    }

    func read(_ piece: Piece) throws -> ArraySlice<UInt8> {
        if let known = recent.last(where: { $0.container == piece.container }) {
            return try piece.slice(of: known.data)
        }
        let data = try contents.open(piece.container)
        recent = recent.suffix(5) + [(piece.container, data)]
        return try piece.slice(of: data)
    }
}
