import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Bringing the index up to the verified log.
extension Replica {
    /// - Parameter replayingAll: Rebuilds the index from the oldest history that the relay has.
    /// - Parameter first: As for `fetchLog`.
    package func pull(mayRefill: Bool = true, replayingAll: Bool = false, first: Result<LogPage, any Error>? = nil)
        throws
    {
        try fetchLog(mayRefill: mayRefill, first: first)
        while true {
            let (prune, before) = (state.chain.prune, report)
            do {
                return try applyLog(replayingAll: replayingAll)
            } catch let missing as Unavailable {
                // What was missing may have been pruned since the log was read.
                try discardChanges()
                report = before
                try fetchLog(mayRefill: mayRefill)
                guard state.chain.prune != prune else { throw missing }
            }
        }
    }

    /// Applies the verified entries, and merges the unsent changes onto them, all in one commit.
    ///
    /// - Parameter withdrawn: Unsent changes that the caller has already taken out of the index.
    /// - Parameter forgiving: Passes over entries by removed devices that the relay cannot give.
    func applyLog(
        through last: Int? = nil, withdrawn: Withdrawn? = nil, replayingAll: Bool = false, forgiving: Bool = false
    ) throws {
        let end = last ?? state.chain.head.sequence
        guard state.applied < end || state.prune != state.chain.prune || withdrawn != nil || replayingAll else {
            return
        }
        try learnKeys(through: device)
        if withdrawn == nil { try recogniseOwnWrite() }
        try Advance(self, withdrawn: withdrawn, isForgiving: forgiving).run(through: end, replayingAll: replayingAll)
        state.inFlight = []
        try commit()
    }

    /// Takes the next entry out of the outbox, if it is the one that this device was sending.
    private func recogniseOwnWrite() throws {
        guard !state.inFlight.isEmpty, let item = try log.item(state.applied + 1), item.entry.body != nil,
            item.entry.header.kind == .change, item.entry.header.writer == device.key,
            state.inFlight.contains(item.entry.header.writeID)
        else { return }
        // A full disk may have cost the drafts that later edits had superseded.
        try downloadBlobs(item.entry.header.blobs)
        let manifest = try statement(of: item).manifest
        for change in manifest.changes {
            try index.recordSent(change)
            try change.contents.forEach(contents.record)
        }
        if manifest.abandoned == state.abandoned { state.abandoned = [] }
        state.backlog += ReplayCost.of(manifest)
        (state.applied, state.inFlight) = (item.sequence, [])
    }
}
