import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Starting from checkpoints, and holding them against the replayed state.
extension Advance {
    /// How many checkpoints are tried for one gap. It bounds the work that a member's bad ones can cause.
    private static let attempts: Int = 8

    /// False if there is no sound one since the latest prune. Those of a removed device do not count, and nor does one
    /// with a damaged text, since only history has the last good one.
    func startFromLatestCheckpoint(upTo end: Int) throws -> Bool {
        let candidates = try log.entries.items(of: .checkpoint, from: log.chain.prune?.sequence ?? 0).filter {
            $0.sequence <= end && log.chain.activeMember($0.entry.header.writer) != nil
        }
        return try adoptFirst(of: candidates.reversed(), allowingDamage: false)
    }

    /// Empties the index, and fills it again with the oldest state that the log still has.
    func restart() throws {
        try withdraw()
        known = max(known, applied)
        former = try former ?? (index.versions(), coverage.value.rejected, index.unmirrored)
        try index.reset(to: [:])
        try recorder.citations.rows.removeAll()
        coverage.value.restart()
        guard let prune = log.chain.prune else { return }
        do {
            let statement: Statement = try verdicts.checkpoint(at: prune.checkpoint, revision: prune.cut)
            try adopt(statement, at: prune.checkpoint)
            if known < prune.cut, let former {
                try revivals.notePrune(marks: Set(statement.manifest.abandoned), former: former.notes)
            }
        } catch let error where error.blamesWriter {
            throw VaultError.relayDamaged("the checkpoint of its latest prune is invalid (\(error))")
        } catch let missing as Unavailable {
            guard try leap(over: prune.sequence) else { throw missing }
        }
    }

    /// Goes on from the first checkpoint after an entry that the relay cannot give. False if there is none.
    func leap(over hole: Int) throws -> Bool {
        // A prune may have taken the blobs of those before it, and a removed device may have written any number of bad ones.
        let later = try log.entries.items(of: .checkpoint, from: hole).filter { item in
            try item.entry.header.blobs.allSatisfy { try log.entries.entry(naming: $0) != nil }
        }
        let trusted = later.filter { log.chain.activeMember($0.entry.header.writer) != nil }
        guard try adoptFirst(of: trusted) || adoptFirst(of: trusted.reversed()) || adoptFirst(of: later) else {
            return false
        }
        feed.warn(
            "The relay lacks part of revisions \(hole) to \(applied), so this device went on from a checkpoint. "
                + "To bring that history back, repair on a device that has it.")
        return true
    }

    /// Compares a checkpoint with the index, which must be as of the entry before it.
    func examine(_ item: LogItem) throws {
        let header = item.entry.header
        guard item.sequence > log.chain.prune?.sequence ?? 0,
            !coverage.value.gaps.contains(where: { $0.checkpoint == item.sequence })
        else {
            return
        }
        let statement: Statement
        do {
            statement = try verdicts.statement(of: item)
        } catch is Unavailable {
            // It would change nothing.
            return
        }
        guard statement.revision == item.sequence - 1 else { return }
        try withdraw()
        let changes = statement.manifest.changes
        if try changes.count == index.notes.all().count,
            try changes.allSatisfy({ try NoteVersion.isSame($0.version, index.version(of: $0.id)) })
        {
            try recorder.recordRestated(changes, in: header, wrong: verdicts.wrongTexts(in: item.sequence))
            coverage.value.agree(with: statement.manifest)
        } else if coverage.value.isWhole {
            coverage.value.disputeCheckpoint()
            feed.warn(
                "The checkpoint in entry \(item.sequence), from device \(header.writer.memberID), does not match the "
                    + "history before it, and was ignored. If you do not trust that device, revoke it.")
        } else if former == nil {
            throw Dispute()
        } else {
            // With part of the history gone, the devices that lack it can agree only by following the latest word.
            try adopt(statement, at: item.sequence)
            feed.warn(
                "The checkpoint in entry \(item.sequence), from device \(header.writer.memberID), differs from this device's notes. "
                    + "The relay lacks the history that could tell which is right, so the checkpoint counts.")
        }
    }

    private func adoptFirst(of checkpoints: [LogItem], allowingDamage: Bool = true) throws -> Bool {
        for item in checkpoints.prefix(Self.attempts) {
            do {
                let statement = try verdicts.checkpoint(at: item.sequence, revision: item.sequence - 1)
                guard allowingDamage || verdicts.wrongTexts(in: item.sequence).isEmpty else { continue }
                try adopt(statement, at: item.sequence)
                return true
            } catch let error where error.blamesWriter || error is Unavailable {
                continue
            }
        }
        return false
    }

    private func adopt(_ statement: Statement, at sequence: Int) throws {
        try withdraw()
        let changes = statement.manifest.changes
        let removed = try applied == 0 ? [] : Set(index.versions().keys).subtracting(changes.map(\.id)).sorted()
        let all = changes + removed.map { Change(id: $0, version: nil, pieces: []) }
        let before = try apply(all)
        if let item = try log.entries.item(sequence) { try record(all, of: item, before: before) }

        let gap = Gap(
            start: applied, end: max(statement.revision, applied + 1), checkpoint: sequence,
            removed: removed)
        coverage.value.leap(over: gap, to: statement.manifest)
        guard known > 0, known < gap.end else { return }
        // What the entries in the gap held of this device's own unsent work can no longer be seen.
        if !log.sending.isIdle { withdrawn?.doubtBases() }
        try log.entries.forEach(after: known, through: gap.end) { item in
            let header = item.entry.header
            if header.kind == .change, header.writer == log.device.key { withdrawn?.doubtBases() }
            if header.kind == .leave { try news.warnOfLogout(header.writer) }
        }
    }
}
