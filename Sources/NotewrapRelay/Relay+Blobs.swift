import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

extension Relay {
    func missingBlobs(_ session: Session, _ request: BlobNames) throws -> BlobNames {
        try store.read { transaction in
            let account = try account(of: session, in: transaction)
            return BlobNames(hashes: try request.hashes.filter { try !transaction.hasBlob($0, of: account) })
        }
    }

    func uploadBlobs(_ session: Session, _ request: BlobBatch) throws -> BlobNames {
        let blobs = try hashed(request.blobs)
        // Nothing relies on a blob until an entry names it, and that append checks for it and makes it durable.
        try store.write(durable: false) { transaction in
            var account = try account(of: session, in: transaction)
            try add(blobs, to: &account, headroom: headroom(for: session, in: account), in: transaction)
            try transaction.save(account)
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

    func add(
        _ blobs: [(hash: Digest, data: Bytes)], to account: inout Account, headroom: Int,
        in transaction: RelayTransaction
    ) throws {
        let before = account.used
        for (hash, data) in blobs { try transaction.addBlob(data, hash: hash, to: &account, now: now) }
        if account.used > before { try requireWithinQuota(account, headroom: headroom) }
    }

    func hashed(_ blobs: [Bytes]) throws -> [(hash: Digest, data: Bytes)] {
        guard blobs.allSatisfy({ (1...Limits.blob).contains($0.count) }) else {
            throw Refusal(.tooLarge, "A blob has 1 to \(Limits.blob) bytes.")
        }
        return blobs.map { (Digest(of: $0), $0) }
    }
}
