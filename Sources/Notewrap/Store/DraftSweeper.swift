import NotewrapCrypto
import NotewrapSQLite
import NotewrapSupport

/// Deletes the drafts that no unsent change needs, and gives their room back to the disk.
struct DraftSweeper {
    /// An app may hold a recent revision.
    private static let smallDraftsKept: Int = 64
    private static let smallDraft: Int = 65_536
    /// Less than this is left in the file, for the next writes.
    private static let worthShrinking: Int = 4 << 20
    private static let nearlyFull: Int = 8 << 20

    let log: LocalLog
    let index: NoteIndex
    let contents: ContentStore

    var isDiskNearlyFull: Bool { log.database.freeBytes.map { $0 < Self.nearlyFull } ?? false }

    /// The outbox must be as it was last committed, or be committed with this.
    func sweep() throws {
        let drafts = try log.draftsNewestFirst().enumerated().filter {
            $0.offset >= Self.smallDraftsKept || $0.element.size > Self.smallDraft
        }
        guard !drafts.isEmpty else { return }
        let needed = try blobsOfOutbox()
        try log.removeBlobs(drafts.map(\.element.hash).filter { !needed.contains($0) })
        contents.forget()
    }

    func shrinkIfWorthIt() throws {
        if try log.database.unusedBytes() >= Self.worthShrinking { try log.database.shrink() }
    }

    private func blobsOfOutbox() throws -> Set<Digest> {
        var blobs: Set<Digest> = []
        try index.outbox.visitRows { id, unsent in
            let versions = [unsent.base, try index.version(of: id)]
            for content in unsent.ancestry.parents + versions.compactMap(\.?.content) {
                blobs.formUnion(try contents.pieces(of: content)?.compactMap(\.container.blob?.hash) ?? [])
            }
        }
        return blobs
    }
}

extension Replica {
    var sweeper: DraftSweeper { DraftSweeper(log: log, index: index, contents: contents) }

    /// Runs an operation. Where the disk is short, it frees what it can before and afterwards, and does not wait for a
    /// sync to finish. That may fail for the same lack of room, which must not hide the operation's own outcome.
    func makingRoom<Value>(_ operation: () throws -> Value) throws -> Value {
        func free() throws {
            _ = try? store.database.emptyLogUnlessBusy()
            try sweeper.sweep()
            try store.database.shrink()
        }
        if sweeper.isDiskNearlyFull { try? free() }
        store.database.hasLackedRoom = false
        defer { if store.database.hasLackedRoom, (try? discardChanges()) != nil { try? free() } }
        return try operation()
    }
}
