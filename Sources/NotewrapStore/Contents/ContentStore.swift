import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport
import NotewrapSystem

/// Knows where each content is on this device, and seals new ones into drafts. Workers may share it.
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
    private let records: LocalStore
    private let keys: EpochKeys
    private let locations: PagedTable<Content, Location>
    /// Where the drafts since the last commit put their contents. Drafts may be made outside a transaction, so this must
    /// outlast a reload.
    private var unsaved: [(content: Content, location: Location)] = []
    /// Locations outlive the drafts that they point into, so each blob is looked for once.
    private var blobIsPresent: [Digest: Bool] = [:]
    /// Pieces that some `PackWriter` holds, but has not stored yet.
    private var claimed: Set<Digest> = []
    /// Pieces that a writer has relied on finding here, or with another writer.
    private var shared: Set<Digest> = []
    private var budget: DiskBudget
    /// Hears of each new draft, from the worker that sealed it. Set only while there are no workers.
    package var draftObserver: ((BlobReference) -> Void)?

    init(records: LocalStore, log: LocalLog, keys: EpochKeys, environment: Environment) {
        self.records = records
        self.log = log
        self.keys = keys
        self.environment = environment
        locations = records.cached(.contents)
        budget = DiskBudget(database: log.database)
    }

    var hasUnsavedDrafts: Bool { lock.withLock { !unsaved.isEmpty } }

    /// Nil if this device does not have the content.
    package func pieces(of content: Content) throws -> [Piece]? { try lock.withLock { try locate(content) } }

    package func requirePieces(of content: Content) throws -> [Piece] {
        guard let pieces = try pieces(of: content) else {
            throw VaultError.stateDamaged("a note's content is missing from it")
        }
        return pieces
    }

    /// The content with this hash, if this device has it.
    func content(withHash hash: Digest) throws -> Content? {
        guard hash != Content.empty.hash else { return .empty }
        return try lock.withLock {
            let page = locations.hash(of: Content(hash: hash, size: 0)).page
            return try locations.rows(onPage: page).first { try $0.0.hash == hash && locate($0.0) != nil }?.0
        }
    }

    /// Reads a whole content into memory.
    package func bytes(of content: Content) throws -> Bytes { try ContentReader(self).bytes(of: content) }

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
                contents: self, sealer: try keys.sealer(epoch: epoch ?? keys.latestEpoch),
                firstKey: try keys.sealer(epoch: min(1, keys.latestEpoch)).key, isLasting: lasting)
        }
    }

    /// Seals the data into a draft, which holds these pieces.
    @discardableResult
    package func store(_ data: Bytes, pieces: [(content: Content, offset: Int)], sealer: Sealer, lasting: Bool = false)
        throws
        -> BlobReference
    {
        let id: RandomID = environment.random.value()
        let sealed = try sealer.seal(data, as: .blob, id: id, random: environment.random)
        let blob = BlobReference(hash: Digest(of: sealed), id: id, epoch: sealer.epoch, size: data.count)
        try lock.withLock {
            try log.addBlob(sealed, hash: blob.hash, isDraft: !lasting)
            for (content, offset) in pieces {
                try place(content, at: .piece(.blob(blob), offset: offset))
                if claimed.remove(content.hash) != nil { budget.noteStored(content.size) }
            }
        }
        draftObserver?(blob)
        return blob
    }

    /// Stores where the drafts' contents are, ahead of the commit that will refer to them.
    package func storeLocations() throws {
        try lock.withLock {
            try log.database.write(durable: false) {
                if try records.isBehind() { try reloadLocations() }
                try locations.flush()
            }
            unsaved = []
        }
    }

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
            try log.database.write(durable: false) {
                // Another writer may have found them through `storeLocations`. The next sweep can tell.
                guard try !records.isBehind() else { return }
                try log.removeBlobs(doomed)
                for blob in doomed { blobIsPresent[blob] = false }
            }
        }
    }

    /// Stores a blob from the relay. It is a draft for as long as the log here does not name it.
    ///
    /// - Throws: `SystemError` if the disk has no room for it.
    package func receive(_ blob: Bytes, hash: Digest) throws {
        try lock.withLock {
            try budget.grant(blob.count)
            try log.addBlob(blob, hash: hash, isDraft: log.entry(naming: hash) == nil)
            budget.noteStored(blob.count)
        }
    }

    /// The blobs in which some content is known to be.
    func locatedBlobs() throws -> Set<Digest> { Set(try allPieces().compactMap(\.container.blob?.hash)) }

    func setChunks(_ chunks: [Content], of content: Content) throws {
        // Another client may have cut the same content elsewhere, and its chunks are the ones that stay.
        try lock.withLock { if try locate(content) == nil { try place(content, at: .chunks(chunks)) } }
    }

    /// Takes the locations from the log, in place of any drafts.
    func record(_ changes: [Change]) throws {
        try lock.withLock {
            for change in changes {
                for parent in change.parents { try record(parent.content, in: parent.pieces) }
                if let content = change.version?.content { try record(content, in: change.pieces) }
            }
        }
    }

    /// Whether no content is known at all, as on a new device.
    var isEmpty: Bool { get throws { try lock.withLock { try locations.usedPages() == .none } } }

    /// Every piece on the device, in a fixed order.
    func allPieces() throws -> [Piece] {
        try lock.withLock {
            try locations.all().map(\.key).filter { $0.size <= Piece.sizeLimit }.sorted { $0.hash < $1.hash }
                .flatMap { try locate($0) ?? [] }
        }
    }

    /// Forgets the contents whose bytes a prune has taken away, so that they count as new if they come back.
    func dropLocations(prunedBy prune: PruneMark) throws {
        try lock.withLock {
            for (content, location) in try locations.all() {
                if case .piece(.entry(let sequence), _) = location, sequence <= prune.cut {
                    try locations.set(content, nil)
                }
            }
        }
        try dropDeadLocations()
    }

    /// Forgets the contents whose blobs have been deleted.
    func dropDeadLocations() throws {
        forget()
        try lock.withLock {
            for (content, _) in try locations.all() where try locate(content) == nil { try locations.set(content, nil) }
        }
    }

    func noteCommit() { lock.withLock { unsaved = [] } }

    /// Call after the tables were dropped from memory.
    func reload(keepingDrafts: Bool) throws {
        forget()
        try lock.withLock {
            if !keepingDrafts { unsaved = [] }
            try reloadLocations()
        }
    }

    /// Call after blobs were added or deleted.
    package func forget() {
        lock.withLock {
            blobIsPresent = [:]
            claimed = []
            shared = []
            budget = DiskBudget(database: log.database)
        }
    }

    private func record(_ content: Content, in pieces: [Piece]) throws {
        for piece in pieces {
            // A device's own upload moves nothing, and must not make every page be written again.
            let location = Location.piece(piece.container, offset: piece.offset)
            if try locations.get(piece.content) != location { try locations.set(piece.content, location) }
        }
        if pieces.count > 1 { try locations.set(content, .chunks(pieces.map(\.content))) }
    }

    private func place(_ content: Content, at location: Location) throws {
        try locations.set(content, location)
        unsaved.append((content, location))
    }

    private func reloadLocations() throws {
        locations.forget()
        for (content, location) in unsaved { try locations.set(content, location) }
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
}

extension ContentStore: BlobSource {
    package func item(_ sequence: Int) throws -> LogItem? { try lock.withLock { try log.item(sequence) } }

    package func sealedBlob(_ hash: Digest) throws -> Bytes? { try lock.withLock { try log.blob(hash) } }

    package func entry(naming blob: Digest) throws -> Int? { try lock.withLock { try log.entry(naming: blob) } }

    package func sealer(epoch: Int) throws -> Sealer { try lock.withLock { try keys.sealer(epoch: epoch) } }
}

extension Content: PageKey {
    package func withKeyBytes<Result>(_ body: (UnsafeRawBufferPointer) -> Result) -> Result {
        withUnsafeBytes(of: hash.storage.low, body)
    }
}
