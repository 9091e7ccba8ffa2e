import NotewrapCrypto
import NotewrapSupport

/// Sweeps the drafts of a vault that has no relay, and so no sync to do it.
///
/// A sweep deletes only what the one before it found unneeded too. So a text that has just been replaced stays a base
/// for merging until the next one, however old it is.
struct LocalUpkeep {
    struct Record: BinaryCodable {
        /// The row of the newest draft that the last sweep left.
        var newest: Int = 0
        var unneeded: [Digest] = []

        func write(to writer: inout ByteWriter) {
            writer.number(newest)
            writer.list(unneeded)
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
        let new = try entries.drafts(after: record.get()?.newest ?? 0)
        let isFolderBehind = housekeeping.attachment.path != nil && index.unmirrored != .none
        let patience = isFolderBehind ? Self.patienceWithFolder : 1
        return new.count / patience >= max(Self.drafts, index.noteCount / Self.shareOfVault)
            || new.size / patience >= max(Self.bytes, index.noteBytes / Self.shareOfVault)
    }

    private func sweep() throws {
        let doomed = Set(try record.get()?.unneeded ?? [])
        let unneeded = try housekeeping.unneededDrafts()
        try entries.removeBlobs(unneeded.filter(doomed.contains))
        try housekeeping.contents.dropDeadLocations()
        record.set(Record(newest: try entries.newestDraft(), unneeded: unneeded.filter { !doomed.contains($0) }))
    }
}

extension LocalUpkeep.Record {
    init(from reader: inout ByteReader) throws { self.init(newest: try reader.number(), unneeded: try reader.list()) }
}
