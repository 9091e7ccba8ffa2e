import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Works out which notes a backup has: from a device's snapshot, or else by replaying the log.
final class NoteFinder {
    struct Found {
        let change: Change
        /// The entry that it came from.
        let sequence: Int
        /// How many of the note's versions in a row have been differences.
        var chain: Int = 0
        /// The content that the log has for the note, if that is damaged and `change` has an earlier one.
        var damaged: Content?
    }

    /// How many checkpoints are tried for a way past lost entries.
    private static let attempts: Int = 8

    private(set) var backup: OpenedBackup
    private(set) var report: ExtractionReport
    let cancellation: Cancellation
    private let tree: LooseTree = LooseTree()
    /// The contents that valid entries have cited.
    private var checked: [Content: [Piece]] = [:]
    private var notes: [NoteID: Found] = [:]
    /// The latest entry that is lost, and that no checkpoint makes up for. It may have changed any earlier note.
    private var hole: Int?

    private var log: ArchivedLog { backup.log }

    init(_ backup: OpenedBackup, cancellation: Cancellation) {
        self.backup = backup
        self.cancellation = cancellation
        let log = backup.log
        report = ExtractionReport(revision: log.chain.head.sequence, isDamaged: !log.archive.isIntact || !log.isWhole)
    }

    /// The notes in the order of their paths, and whether each is known to be the latest.
    func find() throws -> [(change: Change, isCurrent: Bool)] {
        if let refusal = log.refusal { report.warnings.append("In the backup's log, \(refusal).") }
        if log.archive.isFromRelay {
            try replay()
            if !log.reachesHead { lose(.max, "The end of the backup's log is lost, or cannot be recognised") }
        } else if let reason = try readSnapshot() {
            try replay()
            lose(.max, "The backup's list of notes cannot be used (\(reason)), and any unsent changes are lost with it")
        }
        // A lost entry may have deleted or moved a note, and a later one taken its path.
        return notes.values.sorted { $0.sequence > $1.sequence }.grouped { $0.change.version?.path ?? .root }
            .sorted { $0.key < $1.key }.map {
                ($0.elements[0].change, $0.elements[0].sequence > hole ?? -1 && $0.elements[0].damaged == nil)
            }
    }

    /// Nil, or why the snapshot cannot be used.
    private func readSnapshot() throws -> String? {
        guard let snapshot = log.archive.snapshot else { return "both copies are lost" }
        let keyrings = try log.entries.filter { $0.entry.header.kind == .keyring && $0.epoch == snapshot.epoch }
            .map { try KeyringBody(decoding: $0.entry.body ?? []).keyring }
        guard snapshot.isSigned, keyrings.contains(where: { $0[snapshot.writer]?.kind == .device }) else {
            return "no device of this vault signed it"
        }
        guard snapshot.vault == log.chain.vault, log.reachesHead || snapshot.head.sequence > log.chain.head.sequence
        else { return "it belongs to another log" }
        do {
            let body = try snapshot.open(with: backup.sealer(epoch: snapshot.epoch))
            guard body.index.reduce(0, { $0 + $1.size }) <= Manifest.sizeLimit else { return "it is too long" }
            let changes = try Manifest(decoding: body.index.flatMap { try backup.open(.blob($0)) }).changes
            // One by one, because a whole vault may be larger than one upload.
            for change in changes { try Manifest(changes: [change]).checkShape() }
            guard Set(changes.map(\.id)).count == changes.count,
                changes.allSatisfy({
                    $0.version != nil && $0.pieces.allSatisfy { $0.container.blob != nil || $0.container == .nowhere }
                })
            else { return "it repeats or deletes a note, or cites an entry" }
            try adopt(changes, at: snapshot.head.sequence)
            report.time = .init(milliseconds: body.time)
        } catch let error where error.blamesWriter {
            return "\(error)"
        } catch let error as VaultError where error.code == .stateDamaged {
            return "both copies of a part are lost"
        }
        if log.chain.activeMember(snapshot.writer) == nil {
            report.warnings.append("The device that made this backup had been removed from the vault by then.")
        }
        return nil
    }

    /// As a device that replays all history: checkpoints count only at a prune, and where entries are lost.
    private func replay() throws {
        try backup.applyPrunes()
        if backup.lacksKeepList { report.isDamaged = true }
        var done = 0
        var mayLeap = true
        if let prune = log.chain.prune { done = try adoptCheckpoint(at: prune.checkpoint, from: prune.cut) ?? 0 }
        func pass(_ lost: ClosedRange<Int>) throws {
            if mayLeap, let revision = try leap(over: lost.lowerBound) {
                done = revision
                if done >= lost.upperBound { return }
            }
            done = lost.upperBound
            mayLeap = false
            lose(done, lost.count == 1 ? "Entry \(done) is lost" : "Entries \(lost.lowerBound) to \(done) are lost")
        }
        for header in log.entries.lazy.map(\.entry.header) where header.sequence > done {
            try cancellation.check()
            if header.sequence > done + 1 { try pass(done + 1...header.sequence - 1) }
            guard header.sequence > done else { continue }
            done = header.sequence
            if header.kind == .change, try !take(header) { try pass(done...done) }
        }
    }

    /// False if the change is lost.
    private func take(_ header: Header) throws -> Bool {
        do {
            guard let statement = try statement(at: header.sequence) else { return false }
            let changes = statement.manifest.changes
            // After a lost entry, a path that seems taken may have been free.
            if hole == nil { try tree.apply(changes) }
            for change in changes {
                notes[change.id] = try found(change, at: header.sequence, wrong: statement.wrong)
            }
        } catch let error where error.blamesWriter {
            report.ignoredEntries.append(header.sequence)
            report.warnings.append(
                "Entry \(header.sequence), from device \(header.writer.memberID), is invalid and was ignored: \(error)."
            )
        }
        return true
    }

    /// A damaged text gives way to the note's last good content. One that is only lost in this file does not.
    private func found(_ change: Change, at sequence: Int, wrong: Set<StoredContent>) throws -> Found? {
        guard let stored = change.stored else { return nil }
        let before = notes[change.id]
        var next = Found(change: change, sequence: sequence)
        var isSound = !wrong.contains(stored)
        if case .difference(let difference)? = stored.pieces.first?.container {
            next.chain = (before?.chain ?? 0) + 1
            do {
                isSound =
                    before?.damaged == nil && before?.change.version?.content == difference.base
                    && next.chain <= Difference.chainLimit
                if isSound { _ = try backup.result(of: difference) }
            } catch let error where error.blamesWriter || (error as? VaultError)?.code == .stateDamaged {
                isSound = false
            }
        }
        if isSound, !stored.isAttachment, next.chain == 0 || backup.texts[stored.content] == nil {
            backup.texts[stored.content] = stored.pieces
        }
        guard !isSound, let good = before?.change.stored else { return next }
        var standIn = change
        standIn.version?.content = good.content
        standIn.pieces = good.pieces
        return Found(change: standIn, sequence: sequence, damaged: stored.content)
    }

    /// Goes on from the latest sound checkpoint that covers a lost entry, and returns its revision. Those of removed
    /// devices come last.
    private func leap(over lost: Int) throws -> Int? {
        let later = log.items(of: .checkpoint).filter { $0.sequence >= lost }.reversed()
        let candidates = [true, false].flatMap { isTrusted in
            later.filter { (log.chain.activeMember($0.entry.header.writer) != nil) == isTrusted }.prefix(Self.attempts)
        }
        for item in candidates {
            // Only a prune's checkpoint restates an earlier revision, and the prune itself may be what is lost.
            let mayPrune = backup.header(item.sequence + 1)?.kind ?? .prune == .prune
            let least = max(lost, mayPrune ? 0 : item.sequence - 1)
            if let revision = try adoptCheckpoint(at: item.sequence, from: least) { return revision }
        }
        return nil
    }

    /// Returns the checkpoint's revision, or nil if it is lost, invalid, or of a revision before `least`.
    private func adoptCheckpoint(at sequence: Int, from least: Int) throws -> Int? {
        do {
            guard backup.header(sequence)?.kind == .checkpoint,
                let statement = try statement(at: sequence), statement.revision >= least, statement.revision < sequence,
                log.chain.prune.map({ $0.checkpoint != sequence || $0.cut == statement.revision }) ?? true,
                statement.manifest.changes.allSatisfy({ $0.version != nil })
            else { return nil }
            try adopt(statement.manifest.changes, at: statement.revision)
            return statement.revision
        } catch let error where error.blamesWriter {
            return nil
        }
    }

    private func adopt(_ changes: [Change], at sequence: Int) throws {
        let gone = Set(notes.keys).subtracting(changes.map(\.id)).map { Change(id: $0, version: nil, pieces: []) }
        try tree.apply(changes + gone)
        notes = Dictionary(changes.map { ($0.id, Found(change: $0, sequence: sequence)) }) { $1 }
        for case let stored? in changes.map(\.stored) where !stored.isAttachment {
            backup.texts[stored.content] = stored.pieces
        }
    }

    /// Nil if it is lost. If only contents are, it is checked as far as it can be, and costs only those notes.
    private func statement(at sequence: Int) throws -> Statement? {
        guard let item = try backup.item(sequence), item.entry.body != nil else { return nil }
        let reader = EntryReader(
            source: backup, supplier: backup, environment: Environment(), cancellation: cancellation)
        func isChecked(_ stored: StoredContent) -> Bool { checked[stored.content] == stored.pieces }
        do {
            do {
                let statement = try reader.validStatement(of: item, isChecked: isChecked)
                for stored in statement.manifest.changes.flatMap(\.contents)
                where !statement.wrong.contains(stored) && !stored.isAttachment {
                    checked[stored.content] = stored.pieces
                }
                return statement
            } catch is Unavailable {
                let statement = try Statement(of: item, in: backup)
                do { try reader.validate(statement.manifest, of: item, isChecked: isChecked) } catch is Unavailable {}
                return statement
            }
        } catch let error as VaultError where error.code == .stateDamaged {
            return nil
        }
    }

    private func lose(_ sequence: Int, _ what: String) {
        if hole == nil || sequence == .max {
            report.warnings.append("\(what). Notes may be missing that cannot be named, and deleted ones may be back.")
        }
        hole = sequence
        report.isDamaged = true
    }
}
