import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport
import NotewrapSystem

/// Knows where each content is in this device's database, and seals new ones into drafts. Workers may share it.
package final class ContentStore {
    private struct Claim: Hashable {
        let hash: Digest
        let kind: ContentKind
    }

    /// The attachments that are in the folder.
    package let files: MirroredFiles
    package let recentTexts: RecentTexts = RecentTexts()
    package let environment: Environment
    /// Guards the database and everything below.
    private let lock: Lock = Lock()
    private let log: LocalLog
    private let records: LocalStore
    private let keys: EpochKeys
    private let presence: BlobPresence
    private let texts: LocationTable
    private let attachments: LocationTable
    /// Pieces that some `PackWriter` holds, but has not stored yet.
    private var claimed: Set<Claim> = []
    /// Pieces that a writer has relied on finding here, or with another writer.
    private var shared: Set<Digest> = []
    private var budget: DiskBudget
    /// Hears of each new draft, from the worker that sealed it. Set only while there are no workers.
    package var draftObserver: ((BlobReference) -> Void)?
    /// Takes chunks of the folder's attachments as they are hashed. Set only while there are no workers.
    package var chute: ChunkChute?

    init(records: LocalStore, log: LocalLog, keys: EpochKeys, folder: FolderAttachment, environment: Environment) {
        self.records = records
        self.log = log
        self.keys = keys
        self.environment = environment
        presence = BlobPresence(log)
        texts = LocationTable(rows: records.cached(.contents), presence: presence)
        attachments = LocationTable(rows: records.cached(.attachmentPlaces), presence: presence)
        files = MirroredFiles(
            rows: records.cached(.mirroredAttachments), lock: lock, folder: folder, open: environment.openMirrored)
        budget = DiskBudget(database: log.database)
    }

    var hasUnsavedDrafts: Bool { lock.withLock { !texts.unsaved.isEmpty || !attachments.unsaved.isEmpty } }

    /// Nil if the database does not have the content.
    package func pieces(of content: Content) throws -> [Piece]? {
        try lock.withLock { try texts.locate(content) ?? attachments.locate(content) }
    }

    package func pieces(of content: Content, as kind: ContentKind) throws -> [Piece]? {
        try locations(of: kind) { try $0.locate(content) }
    }

    /// Whether it can be read without the relay, unless its file has changed since the last scan.
    package func isAtHand(_ content: Content) throws -> Bool { try pieces(of: content) != nil || files.has(content) }

    /// The chunks of an attachment that this device has seen whole.
    package func chunks(ofAttachment content: Content) throws -> [Content]? {
        try locations(of: .attachment) { try $0.chunks(of: content) }
    }

    /// Where a small attachment or a chunk has been seen, although that blob may not be on this device.
    package func checkedPlace(of chunk: Content) throws -> Piece? {
        try locations(of: .attachment) { try $0.place(of: chunk) }
    }

    /// Notes where pieces of attachments are that have just been sealed or checked. A copy on this device goes first.
    package func noteChecked(_ pieces: [Piece]) throws {
        try lock.withLock {
            for piece in pieces where try presence.has(piece.container) || attachments.locate(piece.content) == nil {
                try attachments.place(piece.content, at: .piece(piece.container, offset: piece.offset))
            }
        }
    }

    /// Reads a whole content into memory.
    ///
    /// - Throws: `Unfetched` if it is not on this device.
    package func bytes(of content: Content) throws -> Bytes { try ContentReader(self).bytes(of: content) }

    /// Stores a content as a draft.
    package func add(_ bytes: Bytes) throws -> Content {
        let writer = try makeWriter()
        let content = try writer.add(bytes)
        try writer.finish()
        return content
    }

    /// - Parameter lasting: Keeps its blobs even if no entry ever names them.
    /// - Parameter leavingFiles: Only hashes attachments, which stay in the folder. A vault with no relay has nowhere
    ///   else to bring them back from, and stores them all the same.
    package func makeWriter(epoch: Int? = nil, lasting: Bool = false, leavingFiles: Bool = false) throws -> PackWriter {
        try lock.withLock {
            PackWriter(
                contents: self, sealer: try keys.sealer(epoch: epoch ?? keys.latestEpoch),
                firstKey: try keys.sealer(epoch: min(1, keys.latestEpoch)).key, isLasting: lasting,
                leavesFiles: leavingFiles && keys.latestEpoch > 0)
        }
    }

    /// Seals the data into a draft, which holds these pieces.
    @discardableResult
    package func store(
        _ data: Bytes, pieces: [(content: Content, offset: Int)], as kind: ContentKind = .text, sealer: Sealer,
        lasting: Bool = false
    ) throws -> BlobReference {
        let (blob, sealed) = try sealer.blob(of: data[...], random: environment.random)
        try lock.withLock {
            try add(sealed, hash: blob.hash, as: kind, isDraft: !lasting)
            for (content, offset) in pieces {
                try table(kind).place(content, at: .piece(kind.container(blob), offset: offset))
                if claimed.remove(Claim(hash: content.hash, kind: kind)) != nil { budget.noteStored(content.size) }
            }
        }
        draftObserver?(blob)
        return blob
    }

    /// Stores where the drafts' contents are, ahead of the commit that will refer to them.
    package func storeLocations() throws {
        try lock.withLock {
            try log.database.write(durable: false) {
                let isBehind = try records.isBehind()
                for table in [texts, attachments] {
                    if isBehind { try table.reload() }
                    try table.rows.flush()
                }
            }
        }
        noteCommit()
    }

    /// Whether the caller is the one who must store this piece.
    ///
    /// - Throws: `SystemError` if the disk has no room for it.
    func claim(_ content: Content, as kind: ContentKind) throws -> Bool {
        try lock.withLock {
            let claim = Claim(hash: content.hash, kind: kind)
            guard try table(kind).locate(content) == nil, !claimed.contains(claim) else {
                shared.insert(content.hash)
                return false
            }
            try budget.grant(content.size)
            claimed.insert(claim)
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
                for blob in doomed { presence.known[blob] = false }
            }
        }
    }

    package func has(blob: Digest) throws -> Bool { try lock.withLock { try log.blobSize(blob) != nil } }

    /// Stores a blob from the relay. It is a draft for as long as the log here does not name it.
    ///
    /// - Throws: `SystemError` if the disk has no room for it.
    package func receive(_ blob: Bytes, hash: Digest, as kind: ContentKind = .text) throws {
        try lock.withLock {
            try budget.grant(blob.count)
            try add(blob, hash: hash, as: kind, isDraft: log.entry(naming: hash) == nil)
            budget.noteStored(blob.count)
        }
    }

    package func setChunks(_ chunks: [Content], of content: Content, as kind: ContentKind) throws {
        // Another client may have cut the same content elsewhere, and its chunks are the ones that stay.
        try locations(of: kind) { table in
            if try table.locate(content) == nil, try table.chunks(of: content) != chunks {
                try table.place(content, at: .chunks(chunks))
            }
        }
    }

    func locations<Value>(of kind: ContentKind, _ body: (LocationTable) throws -> Value) rethrows -> Value {
        try lock.withLock { try body(table(kind)) }
    }

    func noteCommit() { lock.withLock { for table in [texts, attachments] { table.unsaved = [] } } }

    /// Call after the tables were dropped from memory.
    func reload(keepingDrafts: Bool) throws {
        forget()
        if !keepingDrafts { noteCommit() }
        try lock.withLock { for table in [texts, attachments] { try table.reload() } }
    }

    /// Call after blobs were added or deleted.
    package func forget() {
        lock.withLock {
            presence.known = [:]
            claimed = []
            shared = []
            budget = DiskBudget(database: log.database)
        }
    }

    private func table(_ kind: ContentKind) -> LocationTable { kind == .text ? texts : attachments }

    private func add(_ blob: Bytes, hash: Digest, as kind: ContentKind, isDraft: Bool) throws {
        try log.database.write(durable: false) {
            try log.addBlob(blob, hash: hash, isDraft: isDraft)
            if kind == .attachment { try log.markAsAttachment(hash) }
        }
        presence.known[hash] = nil
    }
}

extension ContentStore: BlobSource {
    package func item(_ sequence: Int) throws -> LogItem? { try lock.withLock { try log.item(sequence) } }

    package func sealedBlob(_ hash: Digest) throws -> Bytes? { try lock.withLock { try log.blob(hash) } }

    package func entry(naming blob: Digest) throws -> Int? { try lock.withLock { try log.entry(naming: blob) } }

    package func sealer(epoch: Int) throws -> Sealer { try lock.withLock { try keys.sealer(epoch: epoch) } }

    package func pieces(ofBase text: Content) throws -> [Piece]? {
        try locations(of: .text) { table in try table.place(of: text).map { [$0] } ?? table.locate(text) }
    }
}
