import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Gives a relay back what it has lost.
struct Refill {
    let link: RelayLink
    let log: VerifiedLog
    let relayLog: RelayLog
    let uploader: Uploader
    let history: History
    let contents: ContentStore
    let placements: Placements
    let duties: AttachmentDuties

    /// Sends the entries after the relay's head, with their blobs and the current slots, and returns the last one sent.
    ///
    /// Those that a checkpoint covers go without the body or the blobs that this device lacks. It stops short of any
    /// other that has not reached this device in full. Attachments that are not in the database are left to `Resupply`.
    func send(after relayHead: Int) throws -> Int {
        try duties.expectLosses()
        var last = log.chain.head.sequence
        try log.entries.forEach(after: max(relayHead, history.coverage.applied), through: last) { item in
            if try !isWhole(item) { last = min(last, item.sequence - 1) }
        }
        // A gap is of no use without its checkpoint, which for a prune lies after the cut.
        if let gap = history.coverage.gaps.first(where: { $0.checkpoint > last }) {
            last = min(last, max(gap.start, relayHead))
        }
        func isHere(_ blob: Digest) throws -> Bool { try log.entries.blobSize(blob) != nil }
        try send(
            entries: { try log.entries.forEach(after: relayHead, through: last, $0) }, blobs: isHere, with: appendAgain)
        // A refill is taken without its blobs, so it does not show that a crash of the relay has lost them again.
        let sent = try log.entries.namedBlobs(after: relayHead, through: last).filter(isHere)
        if try !link.client().missing(of: sent).isEmpty { try fillHoles() }
        return last
    }

    /// A refill by a device, which cannot go over the quota as the credential behind a prune did.
    func sendAll(after relayHead: Int) throws {
        do {
            guard try send(after: relayHead) == log.chain.head.sequence else {
                throw VaultError(
                    .relayForked,
                    "The relay has lost entries that this device had not downloaded in full. No note was changed.")
            }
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
            try link.client().refill(request)
        } catch let refusal as Refusal where refusal.code == .quotaFull {
            for entry in request.entries {
                if entry.header.kind == .change, entry.header.blobs.isEmpty {
                    try link.client().appendDeletion(entry)
                } else {
                    let isCurrent: Bool = entry.header.sequence == log.chain.keyringEntry.sequence
                    try link.client().refill(
                        AppendRequest(entries: [entry], slots: isCurrent ? log.slots : [], blobs: []))
                }
            }
        }
    }

    /// Sends the bodies and blobs that the relay's entries lack, as after a refill by a device with less history.
    func fillHoles() throws {
        let held = Set(try log.entries.namedBlobs().filter { try log.entries.blobSize($0) != nil })
        var holes: [Int] = []
        try relayLog.scan(withBodies: true) { entry, _ in
            let header = entry.header
            guard header.sequence <= log.chain.head.sequence else { return }
            let lacksBody =
                try entry.body == nil && !log.chain.isSuperseded(header)
                && log.entries.item(header.sequence)?.entry.body != nil
            // A blob that the relay has may still be one that it counts as unwanted, and would let expire.
            if lacksBody || header.blobs.contains(where: held.contains) { holes.append(header.sequence) }
        }
        try send(
            entries: { visit in for sequence in holes { try log.entries.item(sequence).map(visit) } },
            blobs: held.contains,
            with: { request in
                do {
                    try link.client().append(request)
                } catch let refusal as Refusal where refusal.code == .headMoved {
                    // They added nothing: another device has been quicker.
                }
            })
    }

    /// Whether this device has all that a reader needs of the entry, but for attachments.
    private func isWhole(_ item: LogItem) throws -> Bool {
        func isHere(_ blob: Digest) throws -> Bool { try log.entries.blobSize(blob) != nil }
        let header = item.entry.header
        guard item.entry.body != nil else { return false }
        let hasOwn = try header.blobs.allSatisfy(isHere)
        guard header.kind.isSealed, !hasOwn || item.sequence > history.coverage.applied else { return hasOwn }
        guard item.epoch <= log.keys.latestEpoch else { return hasOwn }
        do {
            let statement = try Statement(of: item, in: contents) { blobs in
                for blob in blobs where try !isHere(blob.hash) { throw Unavailable(blob: blob.hash) }
            }
            let texts = try statement.manifest.changes.flatMap(\.contents).filter {
                try placements.attachment($0, in: header) == nil
            }
            guard try texts.flatMap(\.blobs).allSatisfy({ try isHere($0) || (hasOwn && isOld($0)) }) else {
                return false
            }
            if header.version == 1, !hasOwn { try duties.commit(durable: true) { $0.owesCheckpoint = true } }
            return true
        } catch is Unavailable {
            return false
        } catch let error where error.blamesWriter {
            return true
        }
    }

    /// Whether a blob was added by what this device has applied, so that it is no part of the entries after that.
    private func isOld(_ blob: Digest) throws -> Bool {
        try log.entries.entry(naming: blob) ?? 0 <= history.coverage.applied
    }

    /// Packs the entries into as few requests as hold them, each after its blobs.
    private func send(
        entries: ((LogItem) throws -> Void) throws -> Void, blobs isSent: @escaping (Digest) throws -> Bool,
        with append: @escaping (AppendRequest) throws -> Void
    ) throws {
        var request = AppendRequest(entries: [], slots: [], blobs: [])
        var room = 0
        func flush() throws {
            guard !request.entries.isEmpty else { return }
            try uploader.upload(request.entries.flatMap(\.header.blobs).filter(isSent))
            try append(request)
            request = AppendRequest(entries: [], slots: [], blobs: [])
        }
        try entries { item in
            var entry = item.entry
            if entry.header.kind.isSealed, try !isWhole(item) { entry.body = nil }
            let slots = item.sequence == log.chain.keyringEntry.sequence ? log.slots : []
            let size = entry.size + slots.reduce(0) { $0 + $1.count + 2 }
            if size > room {
                try flush()
                room = Limits.messagePayload
            }
            room -= size
            request.entries.append(entry)
            request.slots += slots
            // A prune makes room, and deletes blobs that a later entry may add again. But the checkpoint of an earlier one
            // is gone, so nobody could read a log that ended there.
            if item.sequence == log.chain.prune?.sequence { room = 0 }
        }
        try flush()
    }
}
