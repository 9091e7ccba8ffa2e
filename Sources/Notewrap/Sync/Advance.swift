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

    let replica: Replica
    /// Entries up to this one have been reported, and allowed for in the unsent changes.
    var known: Int
    /// What the index had, and which entries had been rejected, if it is being rebuilt.
    var former: (notes: [NoteID: NoteVersion], rejected: [Int], unmirrored: PageSet)?
    var withdrawn: Withdrawn?
    private let isForgiving: Bool
    private var arrived: Set<NoteID> = []
    private var stragglers: Stragglers = Stragglers()

    var state: DeviceState { replica.state }
    var index: NoteIndex { replica.index }
    var log: LocalLog { replica.log }

    init(_ replica: Replica, withdrawn: Withdrawn?, isForgiving: Bool) {
        (self.replica, self.withdrawn, self.isForgiving, known) = (
            replica, withdrawn, isForgiving, replica.state.applied
        )
    }

    func run(through end: Int, replayingAll: Bool) throws {
        let hasNewPrune = state.prune != state.chain.prune
        if hasNewPrune { try replica.takeInPrunes() }
        let isNew = state.applied == 0 && !replayingAll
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
            state.unmirrored = former.unmirrored
            for id in Set(former.notes.keys).union(notes.keys).sorted()
            where !NoteIndex.isSame(former.notes[id], notes[id]) {
                announce(id, from: former.notes[id], to: notes[id])
                for case let version? in [former.notes[id], notes[id]] { index.markUnmirrored(version.path) }
            }
        }
        try replica.reconcile(stragglers.following(withdrawn?.edits ?? [], in: index))
        replica.report.downloaded += arrived.count
    }

    func withdraw() throws {
        guard withdrawn == nil else { return }
        withdrawn = Withdrawn(try index.withdrawUnsent())
        // They come from a lost branch, which other devices may be bringing over too.
        if !state.abandoned.isEmpty { withdrawn?.doubtBases() }
    }

    private func replay(through end: Int) throws {
        guard state.applied < end else { return }
        try replica.download(after: state.applied, through: end)
        try log.forEach(after: state.applied, through: end) { item in
            guard item.sequence > state.applied else { return }
            try replica.cancellation.check()
            let header = item.entry.header
            do {
                switch header.kind {
                case .change: try take(item)
                case .checkpoint: try examine(item)
                case .leave where item.sequence > known: try replica.warnOfLogout(header.writer)
                case .genesis, .keyring, .prune, .leave: break
                }
            } catch let error where error.blamesWriter {
                reject(header, because: "\(error)")
            } catch let missing as Unavailable {
                if try !leap(over: item.sequence) {
                    guard isForgiving, state.chain.activeMember(header.writer) == nil else { throw missing }
                    reject(header, because: missing.reason)
                    (state.owesCheckpoint, state.hasForgiven) = (true, true)
                }
            }
            state.applied = max(state.applied, item.sequence)
        }
    }

    private func take(_ item: LocalLog.Item) throws {
        let manifest = try replica.validStatement(of: item).manifest
        let isMine = item.entry.header.writer == replica.device.key
        do {
            try apply(manifest.changes)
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
        for change in manifest.changes { try change.contents.forEach(replica.contents.record) }
        state.backlog += ReplayCost.of(manifest)
    }

    /// Makes all of the changes or none.
    func apply(_ changes: [Change]) throws {
        try withdraw()
        let before = try changes.map { try index.remove($0.id) }
        for change in changes {
            guard let version = change.version else { continue }
            guard try index.obstacle(to: version.path, kind: version.kind) == nil else {
                for change in changes { try index.remove(change.id) }
                for (change, old) in zip(changes, before) { if let old { try index.insert(change.id, old) } }
                throw FormatError("it puts two notes at \(version.path)")
            }
            try index.insert(change.id, version)
        }
        guard former == nil else { return }
        for (change, old) in zip(changes, before) { announce(change.id, from: old, to: change.version) }
    }

    private func announce(_ id: NoteID, from old: NoteVersion?, to new: NoteVersion?) {
        if withdrawn?.isEmpty == false { stragglers.noteArrival(of: id, from: old) }
        guard (new ?? old)?.kind ?? .folder != .folder, !NoteIndex.isSame(old, new) else { return }
        if let old, old.path != new?.path { replica.report.changedPaths.append(old.path) }
        if let new { replica.report.changedPaths.append(new.path) }
        arrived.insert(id)
    }

    private func reject(_ header: Header, because reason: String) {
        state.rejected.append(header.sequence)
        guard former?.rejected.contains(header.sequence) != true else { return }
        replica.report.warn(
            "Entry \(header.sequence), from device \(header.writer.memberID), is invalid and was ignored: \(reason). "
                + "If you do not trust that device, revoke it.")
    }
}
