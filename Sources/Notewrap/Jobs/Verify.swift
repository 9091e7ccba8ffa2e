import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Checks every entry, slot and blob, on the relay and on this device, and that the index is what the log says.
package struct Verify {
    let pull: Pull
    let relayLog: RelayLog
    let history: History
    let index: NoteIndex
    let contents: ContentStore
    let audit: AttachmentAudit
    let feed: Feed
    let transaction: Transaction
    let errand: Errand

    private var link: RelayLink { pull.link }
    private var log: VerifiedLog { relayLog.log }

    package func run() throws -> Verification {
        try pull.runWithHistory()
        while true {
            let prune = log.chain.prune
            do {
                return try check()
            } catch let error where (VaultError.explaining(error) as? VaultError)?.code == .relayDamaged {
                // What was missing may have been pruned meanwhile.
                guard (try? pull.fetchLog()) != nil, log.chain.prune != prune else { throw error }
                try pull.runWithHistory()
            }
        }
    }

    private func check() throws -> Verification {
        try verifyRelayLog()
        let named = try log.entries.namedBlobs()
        var seen: Set<Digest> = []
        try verifyTextBlobs(among: named, &seen)
        let sent = try verifyHistory()
        try verifyAttachments(seen: seen)
        try transaction.read { try verifyIndex(sent: sent) }
        return Verification(
            entries: log.chain.head.sequence + 1, blobs: named.count, notes: index.noteCount,
            ignoredEntries: history.coverage.rejected, warnings: try feed.ownNews(addedTo: errand.report).warnings)
    }

    /// Compares the blobs that this device has, or should have, with the relay's.
    private func verifyTextBlobs(among named: [Digest], _ seen: inout Set<Digest>) throws {
        var bad: [Digest] = []
        var good: [Digest] = []
        var mended = 0
        try link.client().download(
            named.filter(contents.has),
            receive: { hash, blob in
                good.append(hash)
                guard try log.entries.blob(hash) != blob else { return }
                try log.entries.addBlob(blob, hash: hash, isDraft: false)
                mended += 1
            }, damaged: { bad.append($0) })
        // The relay may have an attachment in other blobs than this device has, as after a refill.
        bad.removeAll(where: Set(try log.entries.attachmentBlobs().map(\.hash)).contains)
        guard bad.isEmpty else {
            throw VaultError.relayDamaged("\(bad.count) of its \(named.count) blobs are missing or altered")
        }
        seen.formUnion(good)
        let coverage = history.coverage
        try log.entries.forEach(after: 0, through: coverage.applied) { item in
            let isSkipped = coverage.gaps.contains { $0.start < item.sequence && item.sequence <= $0.end }
            let isReplayed =
                item.entry.header.kind == .change && !isSkipped && !coverage.rejected.contains(item.sequence)
            guard isReplayed || coverage.gaps.contains(where: { $0.checkpoint == item.sequence }),
                try !item.entry.header.blobs.allSatisfy(contents.has)
            else { return }
            _ = try Statement(of: item, in: contents) { try pull.downloader.requireBlobs($0.map(\.hash)) }
        }
        if mended > 0 {
            contents.forget()
            errand.report.warn("\(mended) blobs were damaged on this device, and were fetched again.")
        }
    }

    /// Checks the bytes of each live attachment, and that the relay has the blobs of the old ones.
    private func verifyAttachments(seen before: Set<Digest>) throws {
        var seen = before
        let live = try audit.live().map(\.note).filter { try contents.pieces(of: $0.version.content, as: .text) == nil }
        let missing = try audit.check(live) { seen.insert($0) }
        try audit.noteSpoilt(missing, given: seen)
        let named = Set(missing.map(\.version.content))
        let old = try audit.lostVersions { blobs in
            var lacking: [Digest] = []
            try link.client().download(
                blobs.filter { !seen.contains($0) }, receive: { _, _ in }, damaged: { lacking.append($0) })
            return lacking
        }
        let names = missing.map { "\($0.version.path)" } + old.filter { !named.contains($0.content) }.map(\.name)
        guard missing.isEmpty else { throw VaultError.attachmentsMissing(names) }
        guard names.isEmpty else {
            throw VaultError.attachmentsMissing(names, advice: "Those are old versions. A prune drops them.")
        }
        let damaged = try transaction.read {
            try audit.fetch.citations.damaged().filter { $0.standIn != $0.content }.compactMap {
                try index.sentVersion(of: $0.id)?.path
            }
        }
        guard damaged.isEmpty else { throw VaultError.notesDamaged(damaged.sorted().map(\.description)) }
    }

    private func verifyRelayLog() throws {
        let head = log.chain.head.sequence
        var bodiless: [Header] = []
        let (chain, slots) = try relayLog.scan(withBodies: true) { entry, _ in
            let sequence = entry.header.sequence
            guard !log.chain.isSuperseded(entry.header) else { return }
            if entry.body == nil { bodiless.append(entry.header) }
            guard sequence <= head, let own = try log.entries.item(sequence)?.entry,
                own.header != entry.header || (own.body ?? entry.body) != (entry.body ?? own.body)
            else { return }
            throw VaultError.stateDamaged("entry \(sequence) in it differs from the relay's")
        }
        // A prune need not keep the checkpoints before its own.
        let firstCheckpoint = chain.prune?.checkpoint ?? 0
        if let hole = bodiless.first(where: {
            !chain.isSuperseded($0) && ($0.kind == .change || $0.sequence >= firstCheckpoint)
        }) {
            throw Unavailable(entry: hole.sequence)
        }
        guard chain.head.sequence >= head else { throw VaultError.relayDamaged("it has just lost entries") }
        guard slots.map({ Digest(of: $0) }) == chain.keyring.members.map(\.slotHash) else {
            throw VaultError.relayDamaged("a member's wrapped key is missing or altered")
        }
    }

    /// Returns the notes as the log has them.
    private func verifyHistory() throws -> [NoteID: NoteVersion] {
        let reader = EntryReader(
            source: contents, supplier: pull.downloader, environment: pull.downloader.environment,
            cancellation: errand.cancellation)
        var notes: [NoteID: NoteVersion] = [:]
        do {
            try history.replay(through: history.coverage.applied) { header, manifest, _ in
                let gap = header.kind == .checkpoint ? history.coverage.gaps.first { $0.end == header.sequence } : nil
                if let item = try log.entries.item(gap?.checkpoint ?? header.sequence) {
                    let wrong = try reader.validate(manifest, of: item) {
                        try audit.fetch.placements.attachment($0, in: header) != nil
                    }
                    for change in wrong.isEmpty ? [] : manifest.changes {
                        for text in change.contents
                        where try wrong.contains(text)
                            && !audit.fetch.citations.isFalse(text.content, of: change.id, in: header)
                        {
                            throw FormatError("a content has a wrong hash")
                        }
                    }
                }
                for change in manifest.changes { notes[change.id] = change.version }
            }
        } catch let error where error.blamesWriter {
            throw VaultError.stateDamaged("an entry that it accepted is invalid (\(error))")
        }
        return notes
    }

    private func verifyIndex(sent: [NoteID: NoteVersion]) throws {
        var notes = sent
        for edit in try index.unsentEdits() {
            guard NoteVersion.isSame(notes[edit.id], edit.base) else {
                throw VaultError.stateDamaged("its outbox does not fit its log")
            }
            notes[edit.id] = edit.new
        }
        let held = try index.all()
        guard held.count == notes.count,
            try held.allSatisfy({ try NoteVersion.isSame($0.version, notes[$0.id]) && hasPlace($0) })
        else { throw VaultError.stateDamaged("its index does not fit its log") }
    }

    private func hasPlace(_ note: NoteRecord) throws -> Bool {
        let pieces = try contents.pieces(of: note.version.content)
        if case .difference(let difference)? = pieces?.first?.container { _ = try contents.result(of: difference) }
        return try pieces != nil || index.isUnsent(note.id)
            || audit.fetch.placements.cited(note.version.content, by: note.id) != nil
    }
}
