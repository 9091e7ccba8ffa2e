import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Decides which attachments are in this device's database: every live one, a cache of them, or with a folder none.
package struct AttachmentKeeper {
    let fetch: AttachmentFetch
    let stock: RelayStock
    let duties: AttachmentDuties
    let index: NoteIndex
    let folder: FolderAttachment
    let housekeeping: Housekeeping
    let errand: Errand

    private var contents: ContentStore { fetch.contents }
    private var transaction: Transaction { fetch.transaction }
    private var log: VerifiedLog { fetch.pull.fetcher.log }

    /// On a device that keeps every attachment, gets those that it lacks. Returns the notes that the relay could not give.
    func fetchLacking() throws -> [NotePath] {
        let wants: [Want]? = try transaction.read {
            guard case let state = try duties.value, state.mayLack, state.cacheLimit == nil, folder.path == nil else {
                return nil
            }
            return try fetch.citations.all().compactMap { id, citation in
                guard case .attachment(let stored) = citation, try contents.pieces(of: stored.content) == nil,
                    let version = try index.version(of: id), version.content == stored.content
                else { return nil }
                return Want(NoteRecord(id: id, version: version))
            }
        }
        guard let wants else { return [] }
        let applied = fetch.pull.fetcher.history.coverage.applied
        let outcomes = try fetch.run(wants, into: Self.database)
        var missing: [NotePath] = []
        var isDone = applied == fetch.pull.fetcher.history.coverage.applied
        for case let note? in wants.map(\.note) {
            switch outcomes[note.version.content] {
            case .missing: missing.append(note.version.path)
            case .failed(let reason):
                errand.report.fail("\(note.version.path) could not be stored on this device: \(reason).")
                isDone = false
            default: break
            }
        }
        if isDone, missing.isEmpty { try duties.commit { $0.mayLack = false } }
        return missing.sorted()
    }

    /// Brings one content into the database, for a read that is waiting.
    package func fetchNow(_ content: Content) throws {
        let note = try transaction.read { try index.all().first { $0.version.content == content } }
        let name = note.map { "\($0.version.path)" } ?? "that version"
        let outcome: FetchOutcome?
        do {
            if folder.path == nil { try shed(makingRoomFor: content.size) }
            outcome = try fetch.run([note.map(Want.init) ?? Want(content: content)], into: Self.database)[content]
        } catch {
            guard let failure = VaultError.explaining(error) as? VaultError else { throw error }
            throw VaultError(
                failure.code,
                "The content of \(name) is not on this device, and could not be fetched. \(failure.message)",
                cause: failure.cause)
        }
        switch outcome {
        case .fetched: break
        case .missing: throw VaultError.attachmentsMissing([name])
        case .damaged: throw VaultError.notesDamaged([name])
        case .failed(let reason):
            throw VaultError(.failed, "The content of \(name) could not be stored on this device: \(reason).")
        case .unplaced, nil:
            throw VaultError(
                .notFound,
                "The content of \(name) is neither here nor on the relay: it is damaged or pruned, or its file changed before it was sent."
            )
        }
    }

    /// Drops the oldest blobs that are over the limit, as far as the relay confirms that it has them.
    ///
    /// With a folder, call it only once the folder's attachments are known to be there.
    func shed(makingRoomFor size: Int = 0) throws {
        guard let limit = try transaction.read({ try folder.path == nil ? duties.value.cacheLimit : 0 }) else { return }
        let held = try log.entries.attachmentBlobs()
        var excess = held.reduce(size - limit) { $0 + $1.size }
        let oldest = held.prefix { blob in exchange(&excess, with: excess - blob.size) > 0 }.map(\.hash)
        let lacking = try stock.lacking(Set(oldest))
        try housekeeping.shed(oldest.filter { !lacking.contains($0) })
    }

    static var database: AttachmentSink {
        var sink = AttachmentSink()
        sink.keepsBlobs = true
        return sink
    }
}
