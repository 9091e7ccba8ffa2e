import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

extension Relay {
    /// An upload would fit, but for blobs that no entry names.
    private struct Crowded: Error {
        let refusal: Refusal
    }

    func missingBlobs(_ session: Session, _ request: BlobNames) throws -> BlobNames {
        try store.read { transaction in
            let account = try account(of: session, in: transaction)
            return BlobNames(hashes: try request.hashes.filter { try !transaction.hasBlob($0, of: account) })
        }
    }

    func uploadBlobs(_ session: Session, _ request: BlobBatch) throws -> BlobNames {
        let blobs = try hashed(request.blobs)
        do {
            // Nothing relies on a blob until an entry names it, and that append checks for it and makes it durable.
            try store.write(durable: false) { transaction in
                var account = try account(of: session, in: transaction)
                try requireWriter(session, in: account)
                let quota = try quota(of: account, for: session, in: transaction)
                let before = account.used
                if try add(blobs, to: &account, in: transaction), account.used > quota.limit {
                    let needed = try transaction.heldBytes(of: account) + account.used - before
                    guard needed <= quota.limit else { throw quota.refusal }
                    throw Crowded(refusal: quota.refusal)
                }
                try transaction.save(account)
            }
        } catch let crowded as Crowded {
            // They may be the start of this very upload, so it is refused all the same. The next has all the room.
            try removeUnnamedBlobs(of: session)
            throw crowded.refusal
        }
        return BlobNames(hashes: blobs.map(\.hash))
    }

    func downloadBlobs(_ session: Session, _ request: BlobNames) throws -> BlobBatch {
        try store.read { transaction in
            let account = try account(of: session, in: transaction)
            guard account.chain.activeMember(session.member) != nil else {
                throw Refusal(
                    .uploadOnly, "This device may only upload until a keyring lists it. Join the vault again.")
            }
            var batch = BlobBatch(blobs: [])
            var room = Limits.messagePayload
            for hash in request.hashes {
                let blob = try transaction.blob(hash, of: account) ?? []
                room -= blob.count + 3
                guard room >= 0 else { break }
                batch.blobs.append(blob)
            }
            return batch
        }
    }

    /// Says whether any of them was new.
    @discardableResult
    func add(_ blobs: [(hash: Digest, data: Bytes)], to account: inout Account, in transaction: RelayTransaction)
        throws -> Bool
    {
        let before = account.used
        for (hash, data) in blobs { try transaction.addBlob(data, hash: hash, to: &account, now: now) }
        return account.used > before
    }

    /// In short transactions, so that other writes get their turn.
    private func removeUnnamedBlobs(of session: Session) throws {
        let unnamed = try store.read { try $0.unnamedBlobs(of: account(of: session, in: $0)) }
        for batch in unnamed.batches(limit: 16) {
            try store.write(durable: false) { transaction in
                var account = try account(of: session, in: transaction)
                for hash in batch where try transaction.isUnnamed(hash, of: account) {
                    try transaction.removeBlob(hash, from: &account)
                }
                try transaction.save(account)
            }
        }
    }

    func hashed(_ blobs: [Bytes]) throws -> [(hash: Digest, data: Bytes)] {
        guard blobs.allSatisfy({ (1...Limits.blob).contains($0.count) }) else {
            throw Refusal(.tooLarge, "A blob has 1 to \(Limits.blob) bytes.")
        }
        return blobs.map { (Digest(of: $0), $0) }
    }
}
