import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Sweeps the drafts of a vault that has no sync to do it: one that has no relay, or is offline.
///
/// A sweep deletes only what the one before it found unneeded too. So a text that has just been replaced stays a base
/// for merging until the next one, however old it is.
struct LocalUpkeep {
    struct Record: BinaryCodable {
        /// The row of the newest draft that the last sweep left.
        var newest: Int = 0
        var unneeded: [Digest] = []
        /// The last write whose answer was lost. The drafts up to row `spared` may be part of it, and stay.
        var inFlight: RandomID?
        var spared: Int = 0

        func write(to writer: inout ByteWriter) {
            writer.number(newest)
            writer.list(unneeded)
            writer.optional(inFlight)
            writer.number(spared)
        }
    }

    /// A sweep is due after this many new drafts or bytes. It reads the whole outbox, so a large vault waits for more.
    private static let drafts: Int = 128
    private static let bytes: Int = 8 << 20
    private static let shareOfVault: Int = 8
    /// A folder that lags behind may need old drafts as bases, and gets so many times as long to catch up.
    private static let patienceWithFolder: Int = 16

    let record: SealedValue<Record>
    let housekeeping: Housekeeping
    let isConnected: Bool

    private var entries: LocalLog { housekeeping.log.entries }

    func sweepIfDue() throws {
        guard try housekeeping.transaction.read(isDue), try !housekeeping.locks.isStreaming() else { return }
        try housekeeping.locks.ifFree(.sync) {
            try housekeeping.transaction.write(durable: false) { try sweep() }
            try housekeeping.shrinkIfWorthIt()
        }
    }

    /// The caller commits.
    func end() { record.set(nil) }

    private func isDue() throws -> Bool {
        let index = housekeeping.index
        let last = try record.get()?.newest ?? 0
        // Rows are used again once a sync has taken their drafts.
        let new = try entries.drafts(after: last > entries.newestDraft() ? 0 : last)
        let isFolderBehind = housekeeping.attachment.path != nil && index.unmirrored != .none
        let patience = isFolderBehind ? Self.patienceWithFolder : 1
        return new.count / patience >= max(Self.drafts, index.noteCount / Self.shareOfVault)
            || new.size / patience >= max(Self.bytes, index.noteBytes / Self.shareOfVault)
    }

    private func sweep() throws {
        var record = try self.record.get() ?? Record()
        if case let inFlight = housekeeping.log.sending.lastInFlight, inFlight != record.inFlight {
            record.inFlight = inFlight
            record.spared = try inFlight == nil ? 0 : entries.newestDraft()
        }
        let doomed = Set(record.unneeded)
        let unneeded = try housekeeping.unneededDrafts(after: record.spared)
        try entries.removeBlobs(unneeded.filter(doomed.contains))
        // A connected vault may know where a content is before it has fetched the blob.
        if isConnected {
            housekeeping.contents.forget()
        } else {
            try housekeeping.contents.dropDeadLocations(from: entries)
        }
        record.newest = try entries.newestDraft()
        record.unneeded = unneeded.filter { !doomed.contains($0) }
        self.record.set(record)
    }
}

extension LocalUpkeep.Record {
    init(from reader: inout ByteReader) throws {
        self.init(
            newest: try reader.number(), unneeded: try reader.list(), inFlight: try reader.optional(),
            spared: try reader.number())
    }
}
