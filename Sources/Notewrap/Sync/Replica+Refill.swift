import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Giving a relay back what it has lost.
extension Replica {
    /// Sends the entries after the relay's head, with their blobs and the current slots, and returns the last one sent.
    ///
    /// Those that a checkpoint covers go without the body or the blobs that this device lacks. It stops short of any
    /// other that has not reached this device in full.
    func refill(after relayHead: Int) throws -> Int {
        var last = state.chain.head.sequence
        try log.forEach(after: max(relayHead, state.applied), through: last) { item in
            if try !isWhole(item.entry) { last = min(last, item.sequence - 1) }
        }
        // A gap is of no use without its checkpoint, which for a prune lies after the cut.
        if let gap = state.gaps.first(where: { $0.checkpoint > last }) { last = min(last, max(gap.start, relayHead)) }
        try send(
            entries: { try log.forEach(after: relayHead, through: last, $0) },
            blobs: { [log] in try log.blobSize($0) != nil }, with: appendAgain)
        return last
    }

    /// A refill by a device, which cannot go over the quota as the credential behind a prune did.
    func refillWithinQuota(after relayHead: Int) throws -> Int {
        do {
            return try refill(after: relayHead)
        } catch let refusal as Refusal where refusal.code == .quotaFull {
            throw VaultError(
                .quotaFull,
                "The relay has lost entries, and the account's quota has no room for them. A repair with a credential "
                    + "may go over it.")
        }
    }

    /// Entries that a full account once took as deletions need that route again.
    private func appendAgain(_ request: AppendRequest) throws {
        do {
            try client().append(request)
        } catch let refusal as Refusal where refusal.code == .quotaFull {
            for entry in request.entries {
                if entry.header.kind == .change, entry.header.blobs.isEmpty {
                    try client().appendDeletion(entry)
                } else {
                    let isCurrent: Bool = entry.header.sequence == state.chain.keyringEntry.sequence
                    try client().append(AppendRequest(entries: [entry], slots: isCurrent ? state.slots : [], blobs: []))
                }
            }
        }
    }

    /// Sends the bodies and blobs that the relay's entries lack, as after a refill by a device with less history.
    func fillHoles() throws {
        let held = Set(try log.namedBlobs().filter { try log.blobSize($0) != nil })
        var holes: [Int] = []
        try scanRelayLog(withBodies: true) { entry, _ in
            let header = entry.header
            guard header.sequence <= state.chain.head.sequence else { return }
            let lacksBody =
                try entry.body == nil && !state.chain.isSuperseded(header)
                && log.item(header.sequence)?.entry.body != nil
            // A blob that the relay has may still be one that it counts as unwanted, and would let expire.
            if lacksBody || header.blobs.contains(where: held.contains) { holes.append(header.sequence) }
        }
        try send(
            entries: { visit in for sequence in holes { try log.item(sequence).map(visit) } },
            blobs: held.contains,
            with: { [self] request in
                do {
                    try client().append(request)
                } catch let refusal as Refusal where refusal.code == .headMoved {
                    // They added nothing: another device has been quicker.
                }
            })
    }

    func uploadBlobs(_ blobs: [Digest]) throws {
        guard !blobs.isEmpty else { return }
        do {
            try uploadOnce(blobs)
        } catch let refusal as Refusal where refusal.code == .quotaFull {
            // If abandoned uploads were in the way, the relay has now removed them.
            try uploadOnce(blobs)
        }
    }

    private func uploadOnce(_ blobs: [Digest]) throws {
        try environment.progress.measuring(.uploading, total: blobs.reduce(0) { try $0 + (log.blobSize($1) ?? 0) }) {
            try client().upload(blobs) { hash in
                guard let blob = try log.blob(hash) else { throw VaultError.stateDamaged("a blob is missing from it") }
                environment.progress.advance(by: blob.count)
                return blob
            }
        }
    }

    private func isWhole(_ entry: Entry) throws -> Bool {
        try entry.body != nil && entry.header.blobs.allSatisfy { try log.blobSize($0) != nil }
    }

    /// Packs the entries into as few requests as hold them, each after its blobs.
    private func send(
        entries: ((LocalLog.Item) throws -> Void) throws -> Void, blobs isSent: @escaping (Digest) throws -> Bool,
        with append: @escaping (AppendRequest) throws -> Void
    ) throws {
        var request = AppendRequest(entries: [], slots: [], blobs: [])
        var room = 0
        func flush() throws {
            guard !request.entries.isEmpty else { return }
            try uploadBlobs(request.entries.flatMap(\.header.blobs).filter(isSent))
            try append(request)
            request = AppendRequest(entries: [], slots: [], blobs: [])
        }
        try entries { item in
            var entry = item.entry
            if entry.header.kind.isSealed, try !isWhole(entry) { entry.body = nil }
            let slots = item.sequence == state.chain.keyringEntry.sequence ? state.slots : []
            let size = entry.size + slots.reduce(0) { $0 + $1.count + 2 }
            if size > room {
                try flush()
                room = Limits.messagePayload
            }
            room -= size
            request.entries.append(entry)
            request.slots += slots
            // A prune deletes blobs that a later entry may add again, so that one must upload them afterwards.
            if entry.header.kind == .prune { room = 0 }
        }
        try flush()
    }
}
