import NotewrapSupport
import NotewrapSystem

/// Stops a folder whose files were deleted, emptied or overwritten by accident from doing that to every device.
///
/// It counts the unsent changes that the folder marked as suspect, and those that were sent in the last ten minutes. A
/// change by command is deliberate, and a move is no damage.
package struct Brake {
    /// A suspect change that has been let through.
    struct Passed: BinaryCodable {
        let time: Int64
        let before: NoteVersion
        /// Nil for a deletion.
        let after: Content?

        func write(to writer: inout ByteWriter) {
            writer.signed(time)
            writer.value(before)
            writer.optional(after)
        }
    }

    package static let tolerated: Int = 20
    private static let windowMilliseconds: Int64 = 600_000

    let index: NoteIndex
    let passed: PagedTable<NoteID, Passed>
    /// How many notes the folder showed before the damage that waits, if exclusions keep others out.
    let shown: SealedValue<Int>
    let attachment: FolderAttachment
    let health: SyncHealth
    let clock: any WallClock

    /// The suspect changes that have not been sent.
    package func waiting() throws -> [Edit] {
        guard try index.outbox.contains(where: \.ancestry.isSuspect) else { return [] }
        return try index.unsentEdits().filter { $0.ancestry.isSuspect && $0.base?.kind ?? .folder != .folder }
    }

    /// What each damaged note was before: those that wait, and those that were let through lately and are damaged still.
    package func casualties() throws -> [NoteID: NoteVersion] {
        // A path counts once, and not at all if a file has come back to it.
        var found: [NotePath: (id: NoteID, version: NoteVersion)] = [:]
        for (id, change) in try passed.all().sorted(by: { ($0.value.time, $0.key) < ($1.value.time, $1.key) }) {
            guard try isRecent(change), try index.version(of: id)?.content == change.after,
                try change.after != nil || index.note(at: change.before.path) == nil
            else { continue }
            found[change.before.path] = (id, change.before)
        }
        for edit in try waiting() { if let base = edit.base { found[base.path] = (edit.id, base) } }
        return Dictionary(found.values.sorted { $0.version.path < $1.version.path }.map { ($0.id, $0.version) }) { $1 }
    }

    /// Throws if the damage is to all notes, or to over 20 and over a quarter of them.
    package func check() throws {
        let waiting = try waiting()
        guard !waiting.isEmpty else { return }
        let casualties = try casualties()
        var total = index.noteCount
        for edit in try index.unsentEdits() where (edit.base ?? edit.new)?.kind != .folder {
            total += (edit.base == nil ? 0 : 1) - (edit.new == nil ? 0 : 1)
        }
        total = min(total, try shown.get() ?? total)
        let missing = try casualties.keys.count { try index.version(of: $0) == nil }
        // Emptying one's only note is ordinary, and `rm *` leaves the ignore file.
        let rules = try index.note(at: IgnoreFile.path).map { casualties[$0.id] == nil ? 1 : 0 } ?? 0
        let isAll = waiting.count >= total - rules && (waiting.count > 1 || waiting[0].new == nil)
        total += missing - waiting.count { $0.new == nil }
        guard isAll || (casualties.count > Self.tolerated && casualties.count * 4 > total) else { return }

        let folder = attachment.path?.printable ?? "the folder"
        let what =
            missing == casualties.count
            ? "are missing from \(folder)"
            : missing == 0
                ? "in \(folder) were emptied or overwritten with noise"
                : "in \(folder) are missing, emptied or overwritten"
        let sent = casualties.count - waiting.count
        throw VaultError(
            .massDeletion,
            "\(casualties.count) of \(total) notes \(what), so "
                + (sent == 0 ? "nothing was synced." : "syncing stopped after \(sent) of them."))
    }

    /// Has the damage measured against this many notes; with nil, against all. Use it with the folder's lock.
    package func noteShown(_ count: Int?) throws { if try shown.get() != count { shown.set(count) } }

    /// The last look before a push. It remembers the suspect changes that are about to be sent.
    package func letThrough(allBut postponed: Set<NoteID>) throws {
        try check()
        for edit in try waiting() where !postponed.contains(edit.id) {
            try passed.set(edit.id, edit.base.map { Passed(time: clock.now, before: $0, after: edit.new?.content) })
        }
    }

    /// The user has said that all of it is meant.
    package func release() throws {
        try passed.removeAll()
        for (id, change) in try index.outbox.all() where change.ancestry.isSuspect {
            var allowed = change
            allowed.ancestry.isSuspect = false
            try index.outbox.set(id, allowed)
        }
    }

    /// What `restore --all` brings back. What has been sent is part of it only if there was an accident.
    func undoable() throws -> [NoteID: NoteVersion] {
        let casualties = try casualties()
        guard try casualties.count <= Self.tolerated && !health.hasBraked else { return casualties }
        return try casualties.filter { try index.isUnsent($0.key) }
    }

    package func forgetOld() throws {
        for (id, change) in try passed.all() where try !isRecent(change) { try passed.set(id, nil) }
    }

    /// Time stands still while syncing is stopped, so that waiting does not release the brake.
    private func isRecent(_ change: Passed) throws -> Bool {
        try health.hasBraked || abs(clock.now - change.time) < Self.windowMilliseconds
    }
}

extension Brake.Passed {
    init(from reader: inout ByteReader) throws {
        self.init(time: try reader.signed(), before: try reader.value(), after: try reader.optional())
    }
}
