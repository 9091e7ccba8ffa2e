import NotewrapCrypto
import NotewrapSQLite
import NotewrapSupport
import NotewrapSystem

/// Deletes the drafts and the pruned history that nothing needs, and gives their room back to the disk.
package struct Housekeeping {
    /// An app may hold a recent revision.
    private static let smallDraftsKept: Int = 64
    private static let smallDraft: Int = 65_536
    /// Less than this is left in the file, for the next writes.
    private static let worthShrinking: Int = 4 << 20
    private static let nearlyFull: Int = 8 << 20

    let log: VerifiedLog
    let index: NoteIndex
    let contents: ContentStore
    let recorder: Recorder
    let coverage: Cell<Coverage>
    let attachment: FolderAttachment
    let feed: Feed
    let transaction: Transaction
    let locks: Locks
    let clock: any WallClock

    private var database: Database { log.entries.database }

    /// Leaves what unsent changes or the folder's bases may still need. It takes the sync lock for granted.
    ///
    /// - Parameter first: Makes changes that go in the same commit.
    /// - Returns: Whether it dropped what a prune superseded.
    @discardableResult
    package func dropLeftovers(after first: () throws -> Void = {}) throws -> Bool {
        var hasPruned = false
        try transaction.write(durable: false) {
            try first()
            try transaction.commit(durable: false) {
                try feed.dropExpired(at: clock.now)
                guard attachment.path == nil || index.unmirrored == .none else { return }
                let isAllSent = try index.isAllSent
                guard isAllSent, coverage.value.holdsPruned, let prune = coverage.value.prune, prune == log.chain.prune,
                    try !locks.isStreaming()
                else {
                    if isAllSent || log.sending.isIdle { try sweep() }
                    return
                }
                try recorder.recordAgain(through: coverage.value.applied)
                try log.entries.dropPruned(by: prune)
                try contents.dropLocations(prunedBy: prune, from: log.entries)
                try recorder.duties.update { $0.mayLack = true }
                try feed.notePrune(at: clock.now)
                coverage.value.notePrunedIsGone()
                hasPruned = true
            }
        }
        try hasPruned ? database.shrink() : shrinkIfWorthIt()
        return hasPruned
    }

    /// Deletes those of the blobs that were pruned before this device had any use for them. They may be what fills its
    /// disk, and keeps it from getting any further.
    func dropUnused(_ blobs: [Digest]) throws {
        let pruned = try blobs.filter { try log.entries.blobSize($0) != nil && log.entries.entry(naming: $0) == nil }
        guard !pruned.isEmpty else { return }
        try transaction.write(durable: false) {
            let used = try contents.locatedBlobs(of: .text).union(contents.locatedBlobs(of: .attachment))
            try log.entries.removeBlobs(pruned.filter { !used.contains($0) })
            contents.forget()
        }
        try shrinkIfWorthIt()
    }

    /// Deletes blobs of attachments that the relay has, but for those that a change or a file is still waiting for.
    package func shed(_ blobs: [Digest]) throws {
        guard !blobs.isEmpty else { return }
        try transaction.write(durable: false) {
            guard try !locks.isStreaming() else { return }
            var needed = try blobsOfOutbox()
            for page in attachment.path == nil ? [] : index.unmirrored.pages {
                for (_, note) in try index.notes.rows(onPage: page) where try !contents.files.has(note.version.content)
                {
                    needed.formUnion(try self.blobs(of: note.version.content))
                }
            }
            try log.entries.removeBlobs(blobs.filter { !needed.contains($0) })
            contents.forget()
        }
        try shrinkIfWorthIt()
    }

    /// Runs an operation. Where the disk is short, it frees what it can before and afterwards, and does not wait for a
    /// sync to finish. That may fail for the same lack of room, which must not hide the operation's own outcome.
    func makingRoom<Value>(_ operation: () throws -> Value) throws -> Value {
        func free() throws {
            _ = try? database.emptyLogUnlessBusy()
            // A sync that is under way may be about to send drafts that no unsent change names any more.
            try locks.ifFree(.sync) { try transaction.write(durable: false, sweep) }
            try database.shrink()
        }
        if database.freeBytes.map({ $0 < Self.nearlyFull }) == true { try? free() }
        database.hasLackedRoom = false
        defer { if database.hasLackedRoom, (try? transaction.discard()) != nil { try? free() } }
        return try operation()
    }

    /// The outbox must be as it was last committed, or be committed with this.
    private func sweep() throws {
        let unneeded = try unneededDrafts()
        guard !unneeded.isEmpty else { return }
        try log.entries.removeBlobs(unneeded)
        contents.forget()
    }

    func unneededDrafts(after row: Int = 0) throws -> [Digest] {
        let drafts = try log.entries.draftsNewestFirst(after: row).enumerated().filter {
            $0.offset >= Self.smallDraftsKept || $0.element.size > Self.smallDraft
        }
        guard !drafts.isEmpty, try !locks.isStreaming() else { return [] }
        let needed = try blobsOfOutbox()
        return drafts.map(\.element.hash).filter { !needed.contains($0) }
    }

    func shrinkIfWorthIt() throws {
        if try database.unusedBytes() >= Self.worthShrinking { try database.shrink() }
    }

    private func blobsOfOutbox() throws -> Set<Digest> {
        var needed: Set<Digest> = []
        try index.outbox.visitRows { id, unsent in
            let versions = [unsent.base, try index.version(of: id)]
            for content in unsent.ancestry.parents + versions.compactMap(\.?.content) {
                needed.formUnion(try blobs(of: content))
            }
        }
        return needed
    }

    private func blobs(of content: Content) throws -> [Digest] {
        try contents.pieces(of: content)?.compactMap(\.container.blob?.hash) ?? []
    }
}
