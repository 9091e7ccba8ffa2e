import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

extension Relay {
    func missingBlobs(_ session: Session, _ request: BlobNames) throws -> BlobNames {
        let rows: [(hash: Digest, row: BlobRow?)] = try store.read { transaction in
            let account = try account(of: session, in: transaction)
            return try request.hashes.map { ($0, try transaction.row(ofBlob: $0, of: account)) }
        }
        // A device may be about to give up its own copy.
        return BlobNames(
            hashes: try rows.filter { try $0.row == nil || blobs.lostObject(of: $0.row) != nil }.map(\.hash))
    }

    func uploadBlobs(_ session: Session, _ request: BlobBatch.InPlace) throws -> BlobNames {
        let arrivals: Arrivals = try receive(request.blobs, from: session)
        var isCrowded: Bool = false
        do {
            // Only a power cut may take it back, and the append that names it checks for it and makes it durable.
            try arrivals.write(durable: !store.keepsUnflushedWritesInACrash) { transaction in
                var account = try account(of: session, in: transaction)
                try requireWriter(session, in: account)
                let quota = try quota(of: account, for: session, in: transaction)
                let before = account.used
                if try arrivals.add(to: &account, at: now, in: transaction), account.used > quota.limit {
                    isCrowded = try transaction.heldBytes(of: account) + account.used - before <= quota.limit
                    throw quota.refusal
                }
                try transaction.save(account)
            }
        } catch let refusal as Refusal where isCrowded {
            // It would fit, but for blobs that no entry names. They may be the start of this very upload, so it is
            // refused all the same. The next has all the room.
            try removeUnnamedBlobs(of: session)
            throw refusal
        }
        return BlobNames(hashes: arrivals.blobs.map(\.hash))
    }

    func downloadBlobs(_ session: Session, _ request: BlobNames) throws -> Answer {
        var batch: BlobBatch = BlobBatch(blobs: [])
        var loss: BlobStoreError?
        for (hash, location) in try locate(request.hashes, for: session) {
            let data: Bytes? = try location.flatMap { try blobs.load($0, hash: hash) }
            if data == nil, case .object(let name, _) = location {
                try store.read(blobs.checkPlacement)
                // A prune may have taken it since it was looked up.
                let current: BlobLocation? = try locate([hash], for: session).first?.location
                if current == location {
                    loss = BlobStoreError(
                        "The blob store has lost \(name.path), or part of it. Put it back from a copy.")
                } else if current != nil {
                    throw Refusal(.unavailable, "A blob was moved just now. Try again.", retryAfter: 1)
                }
            }
            batch.blobs.append(data ?? [])
        }
        return Answer(body: batch.encoded, trouble: loss)
    }

    /// Hashes a request's blobs, and stores the large ones that the account lacks.
    func receive(_ data: [ArraySlice<UInt8>], from session: Session) throws -> Arrivals {
        let arrivals: Arrivals = try Arrivals(data, keeper: blobs)
        let large: [Blob] = arrivals.large
        guard !large.isEmpty else { return arrivals }
        let rows: [(blob: Blob, row: BlobRow?)] = try store.read { transaction in
            let account: Account = try account(of: session, in: transaction)
            try requireWriter(session, in: account)
            try blobs.checkPlacement(in: transaction)
            return try large.map { ($0, try transaction.row(ofBlob: $0.hash, of: account)) }
        }
        try arrivals.store(rows.filter { $0.row == nil }.map(\.blob))
        for (blob, row) in rows {
            if let name = try blobs.lostObject(of: row) { try blobs.putBack(blob, as: name) }
        }
        return arrivals
    }

    /// As many as fit in a message, in order.
    private func locate(_ hashes: [Digest], for session: Session) throws -> [(hash: Digest, location: BlobLocation?)] {
        try store.read { transaction in
            let account = try account(of: session, in: transaction)
            guard account.chain.activeMember(session.member) != nil else {
                throw Refusal(
                    .uploadOnly, "This device may only upload until a keyring lists it. Join the vault again.")
            }
            var found: [(hash: Digest, location: BlobLocation?)] = []
            var room: Int = Limits.messagePayload
            for hash in hashes {
                let location: BlobLocation? = try transaction.location(ofBlob: hash, of: account)
                room -= (location?.size ?? 0) + 3
                guard room >= 0 else { break }
                found.append((hash, location))
            }
            return found
        }
    }

    /// In short transactions, so that other writes get their turn.
    private func removeUnnamedBlobs(of session: Session) throws {
        defer { blobs.isUntidy.store(true, ordering: .relaxed) }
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
}
