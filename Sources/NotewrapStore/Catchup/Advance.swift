import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// One pass of the log into the index. The caller commits.
///
/// It replays changes, and takes the state from a checkpoint only where it must or has nothing to compare with: on a
/// new device, up to a prune's cut, and over entries that the relay has lost.
final class Advance {
    /// A checkpoint contradicts an index that itself came from a checkpoint. Only a replay can tell which is right.
    struct Dispute: Error {}

    let log: VerifiedLog
    let coverage: Cell<Coverage>
    let verdicts: Verdicts
    let recorder: Recorder
    let news: MemberNews
    /// Entries up to this one have been reported, and allowed for in the unsent changes.
    var known: Int
    /// What the index had, and which entries had been rejected, if it is being rebuilt.
    var former: (notes: [NoteID: NoteVersion], rejected: [Int], unmirrored: PageSet)?
    var withdrawn: Withdrawn?
    var revivals: Revivals
    private let isForgiving: Bool
    private let reconciler: Reconciler
    private let cancellation: Cancellation
    private var stragglers: Stragglers = Stragglers()
    private var newlyDamaged: Set<NotePath> = []

    var index: NoteIndex { reconciler.index }
    var contents: ContentStore { reconciler.contents }
    var feed: Feed { reconciler.feed }
    var applied: Int { coverage.value.applied }

    /// - Parameter withdrawn: Unsent changes that the caller has already taken out of the index.
    /// - Parameter isForgiving: Passes over entries by removed devices that the relay cannot give.
    init(
        log: VerifiedLog, coverage: Cell<Coverage>, verdicts: Verdicts, recorder: Recorder, reconciler: Reconciler,
        news: MemberNews,
        cancellation: Cancellation, withdrawn: Withdrawn?, isForgiving: Bool
    ) {
        self.log = log
        self.coverage = coverage
        self.verdicts = verdicts
        self.recorder = recorder
        self.reconciler = reconciler
        self.news = news
        self.cancellation = cancellation
        self.withdrawn = withdrawn
        self.isForgiving = isForgiving
        known = coverage.value.applied
        revivals = Revivals(reconciler)
    }

    func run(through end: Int, replayingAll: Bool) throws {
        let hasNewPrune = coverage.value.prune != log.chain.prune
        if hasNewPrune {
            coverage.value.take(log.chain.prune)
            try feed.beginEra()
        }
        let isNew = applied == 0 && !replayingAll
        if try !(isNew && startFromLatestCheckpoint(upTo: end)), hasNewPrune || replayingAll { try restart() }
        do {
            try replay(through: end)
        } catch is Dispute {
            try restart()
            try replay(through: end)
        }
        if let former {
            // Only the notes that came out differently concern the folder.
            let notes = try index.versions()
            index.unmirrored = former.unmirrored
            for id in Set(former.notes.keys).union(notes.keys).sorted()
            where !NoteVersion.isSame(former.notes[id], notes[id]) {
                try announce(id, from: former.notes[id], to: notes[id])
                for case let version? in [former.notes[id], notes[id]] { index.markUnmirrored(version.path) }
            }
        }
        for (id, _, standIn) in newlyDamaged.isEmpty ? [] : try recorder.citations.damaged() {
            guard let path = try index.version(of: id)?.path, newlyDamaged.contains(path) else { continue }
            feed.warn(Placements.damageNotice(path, hasStandIn: standIn != nil))
        }
        try revivals.reconcile(stragglers.following(withdrawn?.edits ?? [], in: index), isReadOnly: log.isReadOnly)
    }

    func withdraw() throws {
        guard withdrawn == nil else { return }
        withdrawn = Withdrawn(try index.withdrawUnsent())
        // They come from a lost branch, which other devices may be bringing over too.
        if !log.sending.abandoned.isEmpty { withdrawn?.doubtBases() }
    }

    private func replay(through end: Int) throws {
        guard applied < end else { return }
        try verdicts.require(after: applied)
        try log.entries.forEach(after: applied, through: end) { item in
            guard item.sequence > applied else { return }
            try cancellation.check()
            let header = item.entry.header
            do {
                switch header.kind {
                case .change: try take(item)
                case .checkpoint: try examine(item)
                case .leave where item.sequence > known: try news.warnOfLogout(header.writer)
                case .genesis, .keyring, .prune, .leave: break
                }
            } catch let error where error.blamesWriter {
                reject(header, because: "\(error)")
            } catch let missing as Unavailable {
                if try !leap(over: item.sequence) {
                    guard isForgiving, log.chain.activeMember(header.writer) == nil else { throw missing }
                    reject(header, because: missing.reason)
                    coverage.value.forgive()
                }
            }
            coverage.value.pass(item.sequence)
        }
    }

    private func take(_ item: LogItem) throws {
        let manifest = try verdicts.statement(of: item).manifest
        let isMine = item.entry.header.writer == log.device.key
        let before: [Content?]
        do {
            before = try apply(manifest.changes)
        } catch let error where error.blamesWriter && isMine && former?.rejected.contains(item.sequence) == false {
            // It fitted only the false checkpoint that this device had started from, so its texts must go up again.
            for change in manifest.changes {
                if let version = former?.notes[change.id] {
                    withdrawn?.add(Edit(id: change.id, base: nil, new: version))
                }
            }
            throw error
        }
        if item.sequence > known { withdrawn?.allow(for: manifest, isMine: isMine) }
        if item.sequence > known, manifest.abandoned.contains(Manifest.lossMark) {
            try recorder.duties.update { $0.mustResupply = true }
        }
        try record(manifest.changes, of: item, before: before)
        coverage.value.count(manifest)
    }

    /// Notes where the contents are, and tells of those that are damaged.
    func record(_ changes: [Change], of item: LogItem, before: [Content?]) throws {
        let trust = Recorder.Trust.checked(wrong: verdicts.wrongTexts(in: item.sequence))
        let damaged = try recorder.record(changes, in: item.entry.header, before: before, trust: trust)
        if item.sequence > known { newlyDamaged.formUnion(damaged) }
    }

    /// Makes all of the changes or none, and returns the contents that the notes had.
    func apply(_ changes: [Change]) throws -> [Content?] {
        try withdraw()
        try index.reserve(forChanges: changes.count)
        let before = try index.make(changes)
        if former == nil {
            for (change, old) in zip(changes, before) { try announce(change.id, from: old, to: change.version) }
        } else if applied >= known {
            for (change, old) in zip(changes, before) {
                try revivals.noteChange(of: change.id, from: old, to: change.version)
            }
        }
        return before.map(\.?.content)
    }

    private func announce(_ id: NoteID, from old: NoteVersion?, to new: NoteVersion?) throws {
        if withdrawn?.isEmpty == false { stragglers.noteArrival(of: id, from: old) }
        try revivals.noteChange(of: id, from: old, to: new)
        guard (new ?? old)?.kind ?? .folder != .folder, !NoteVersion.isSame(old, new) else { return }
        feed.noteArrival(of: id)
    }

    private func reject(_ header: Header, because reason: String) {
        coverage.value.reject(header.sequence)
        guard former?.rejected.contains(header.sequence) != true else { return }
        feed.warn(
            "Entry \(header.sequence), from device \(header.writer.memberID), is invalid and was ignored: \(reason). "
                + "If you do not trust that device, revoke it.")
    }
}
