import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Taking bodies and blobs out of a log, and putting back those that a refill left out.
extension Relay {
    /// Deletes what the prune that has just been appended supersedes.
    func carryOut(
        _ entry: Entry, since earlier: PruneMark?, for account: inout Account, in transaction: RelayTransaction
    )
        throws
    {
        let kept = try Prune(decoding: entry.body ?? []).keptBlobs { hash in
            try transaction.location(ofBlob: hash, of: account).flatMap { location in
                // A list that was altered would have blobs deleted that are in use.
                guard let list = try blobs.load(location, hash: hash), Digest(of: list) == hash else {
                    throw BlobStoreError("A prune's list of blobs was lost or damaged after its upload.")
                }
                return list
            }
        }
        guard let kept else { throw Refusal(.missingBlobs, "A prune's list of blobs has not been uploaded.") }
        var doomed: [Digest] = []
        try transaction.blobs(of: account) { hash, _, namedBy in
            if namedBy != nil, !kept.contains(hash) { doomed.append(hash) }
        }
        for hash in doomed { try transaction.removeBlob(hash, from: &account) }

        try transaction.removeSealedBodies(
            after: earlier?.cut ?? 0, through: account.chain.prune?.cut ?? 0, from: &account)
        transaction.session.reclaimSpace()
    }

    /// Takes entries that the log has already, for the bodies that it lacks and the blobs that nothing holds on to.
    /// False if they add nothing, which makes them an append that came too late.
    func mend(_ entries: [Entry], of account: inout Account, within quota: Quota, in transaction: RelayTransaction)
        throws -> Bool
    {
        guard entries.allSatisfy({ $0.header.sequence <= account.chain.head.sequence }) else { return false }
        var hasMended = false
        for entry in entries {
            let header = entry.header
            guard let stored = try transaction.entry(header.sequence, of: account), stored.header == header else {
                break
            }
            for blob in header.blobs where try transaction.nameStrayBlob(blob, of: account, by: header.sequence) {
                hasMended = true
            }
            if hasMended, !header.blobs.isEmpty { try quota.admit(entry, to: &account) }
            guard stored.body == nil, let body = entry.body, !account.chain.isSuperseded(header) else { continue }
            guard body.count <= Limits.body, Digest(of: body) == header.bodyHash else {
                throw Refusal(.invalidEntry, "Entry \(header.sequence) has a body that was altered.")
            }
            try transaction.setBody(body, ofEntry: header.sequence, in: account)
            account.used += body.count
            try quota.admit(entry, to: &account)
            hasMended = true
        }
        guard hasMended else { return false }
        try quota.settle(&account, after: entries)
        try transaction.save(account)
        return true
    }
}
