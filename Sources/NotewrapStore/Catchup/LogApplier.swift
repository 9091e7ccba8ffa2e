import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Brings the index up to the verified log. Unless the caller has a transaction open, the supplier is asked only
/// between transactions.
package struct LogApplier {
    let log: VerifiedLog
    let coverage: Cell<Coverage>
    let reconciler: Reconciler
    let recorder: Recorder
    let sorter: AttachmentSorter
    let news: MemberNews
    let housekeeping: Housekeeping
    let transaction: Transaction
    let errand: Errand

    /// Applies the verified entries, and merges the unsent changes onto them, all in one commit.
    ///
    /// - Parameter replayingAll: Rebuilds the index from the oldest history that the supplier has.
    /// - Parameter forgiving: Passes over entries by removed devices that the supplier cannot give.
    /// - Parameter withdrawn: Unsent changes that the caller's transaction has already taken out of the index.
    package func apply(
        from supplier: any Supplier, through last: Int? = nil, replayingAll: Bool = false, forgiving: Bool = false,
        withdrawn: Withdrawn? = nil, durable: Bool = true
    ) throws {
        try sorter.sortIfDue()
        try advance(
            from: supplier, through: last, replayingAll: replayingAll, forgiving: forgiving, withdrawn: withdrawn,
            durable: durable)
        try sorter.sortIfDue()
    }

    private func advance(
        from supplier: any Supplier, through last: Int?, replayingAll: Bool, forgiving: Bool, withdrawn: Withdrawn?,
        durable: Bool
    ) throws {
        let end = last ?? log.chain.head.sequence
        let hasNewPrune = coverage.value.prune != log.chain.prune
        func hasWork() -> Bool { coverage.value.applied < end || hasNewPrune || withdrawn != nil || replayingAll }
        guard hasWork() else { return }
        try log.learnKeys()
        if withdrawn == nil { try recogniseOwnWrite(supplier) }
        guard hasWork() else { return }
        if hasNewPrune { try unnamePruned(supplier) }

        let verdicts = Verdicts(
            through: end, log: log, coverage: coverage.value, contents: reconciler.contents, supplier: supplier,
            cancellation: errand.cancellation, settlesAtOnce: transaction.isOpen)
        if coverage.value.applied > 0, !hasNewPrune, !replayingAll {
            try verdicts.settle(.entries(after: coverage.value.applied))
        }
        while true {
            do {
                return try transaction.write(durable: durable) {
                    try Advance(
                        log: log, coverage: coverage, verdicts: verdicts, recorder: recorder, reconciler: reconciler,
                        news: news,
                        cancellation: errand.cancellation, withdrawn: withdrawn, isForgiving: forgiving
                    ).run(through: end, replayingAll: replayingAll)
                    log.sending.expectNothing()
                }
            } catch let question as Verdicts.Pending {
                try verdicts.settle(question)
            }
        }
    }

    /// Takes the next entry out of the outbox, if it is the one that this device was sending. Whatever has been written
    /// to its notes since then stays unsent.
    private func recogniseOwnWrite(_ supplier: any Supplier) throws {
        guard !log.sending.isIdle, let item = try log.entries.item(coverage.value.applied + 1), item.entry.body != nil,
            case let header = item.entry.header, header.kind == .change, header.writer == log.device.key,
            log.sending.expects(header)
        else { return }
        // A full disk may have cost the drafts that later edits had superseded.
        let statement = try Statement(of: item, in: reconciler.contents) { try supplier.fetchBlobs($0.map(\.hash)) }
        try supplier.fetchBlobs(statement.textBlobs)
        let manifest = statement.manifest
        try transaction.write {
            let before = try manifest.changes.map { try reconciler.index.sentVersion(of: $0.id)?.content }
            try manifest.changes.forEach(reconciler.index.recordSent)
            try recorder.record(manifest.changes, in: header, before: before, trust: .own)
            log.sending.noteArrival(of: manifest)
            coverage.value.count(manifest)
            coverage.value.pass(item.sequence)
        }
    }

    /// Takes what the new prunes do not keep out of the vault. It cannot be undone, but it can be done again.
    private func unnamePruned(_ supplier: any Supplier) throws {
        let entries = log.entries
        let applied = coverage.value.applied
        let unapplied = try Set(entries.namedBlobs(after: applied)).subtracting(entries.namedBlobs(through: applied))
        for item in try entries.items(of: .prune, from: (coverage.value.prune?.sequence ?? 0) + 1) {
            let prune = try Prune(decoding: item.entry.body ?? [])
            try supplier.requireBlobs(prune.keepLists)
            if let kept = try prune.keptBlobs(load: entries.blob) {
                try entries.unnameBlobs(before: item.sequence, keeping: kept)
            }
        }
        try housekeeping.dropUnused(unapplied.sorted())
    }
}
