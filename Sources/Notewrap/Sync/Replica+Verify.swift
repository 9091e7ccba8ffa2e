import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

extension Replica {
    /// Checks every entry, slot and blob, on the relay and on this device, and that the index is what the log says.
    package func verify() throws -> Verification {
        try pull(replayingAll: !hasWholeHistory)
        try verifyRelayLog()
        let named = try log.namedBlobs()
        var bad: [Digest] = []
        var mended = 0
        try client().download(
            named,
            receive: { [log] hash, blob in
                guard try log.blob(hash) != blob else { return }
                try log.addBlob(blob, hash: hash, isDraft: false)
                mended += 1
            }, damaged: { bad.append($0) })
        guard bad.isEmpty else {
            throw VaultError.relayDamaged("\(bad.count) of its \(named.count) blobs are missing or altered")
        }
        if mended > 0 {
            contents.forget()
            report.warn("\(mended) blobs were damaged on this device, and were fetched again.")
        }
        try verifyIndex()
        try commit()
        return Verification(
            entries: state.chain.head.sequence + 1, blobs: named.count, notes: state.noteCount,
            ignoredEntries: state.rejected, warnings: report.warnings)
    }

    /// Reads the relay's whole log, and verifies it from entry 0. `visit` gets the chain as it is after each entry.
    @discardableResult
    func scanRelayLog(withBodies: Bool, _ visit: (Entry, Chain) throws -> Void) throws -> (chain: Chain, slots: [Bytes])
    {
        var verified: Chain?
        while true {
            let page = try client().readLog(
                LogRequest(
                    from: verified.map { $0.head.sequence + 1 } ?? 0,
                    bodiesFrom: withBodies ? 0 : ByteReader.largestNumber,
                    slotsHeld: .zero, waitSeconds: 0))
            for entry in page.entries {
                try verified?.append(entry)
                let chain = try verified ?? Chain(genesis: entry)
                guard chain.vault == state.chain.vault else { throw VaultError.otherVault }
                verified = chain
                try visit(entry, chain)
            }
            if let verified, verified.head == page.head, verified.keyring.epoch > 0 { return (verified, page.slots) }
            guard !page.entries.isEmpty else { throw VaultError.relayDamaged("its entries do not lead to its head") }
        }
    }

    private func verifyRelayLog() throws {
        let head = state.chain.head.sequence
        var bodiless: [Header] = []
        let (chain, slots) = try scanRelayLog(withBodies: true) { entry, _ in
            let sequence = entry.header.sequence
            guard !state.chain.isSuperseded(entry.header) else { return }
            if entry.body == nil { bodiless.append(entry.header) }
            guard sequence <= head, let own = try log.item(sequence)?.entry,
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

    private func verifyIndex() throws {
        var notes: [NoteID: NoteVersion] = [:]
        do {
            try replay(through: state.applied) { header, manifest, _ in
                let gap = header.kind == .checkpoint ? state.gaps.first { $0.end == header.sequence } : nil
                if let item = try log.item(gap?.checkpoint ?? header.sequence) {
                    try validate(manifest, of: item, trustingKnownContent: false)
                }
                for change in manifest.changes { notes[change.id] = change.version }
            }
        } catch let error where error.blamesWriter {
            throw VaultError.stateDamaged("an entry that it accepted is invalid (\(error))")
        }
        for edit in try index.unsentEdits() {
            guard NoteIndex.isSame(notes[edit.id], edit.base) else {
                throw VaultError.stateDamaged("its outbox does not fit its log")
            }
            notes[edit.id] = edit.new
        }
        let held = try index.all()
        guard held.count == notes.count,
            try held.allSatisfy({
                try NoteIndex.isSame($0.version, notes[$0.id]) && contents.pieces(of: $0.version.content) != nil
            })
        else { throw VaultError.stateDamaged("its index does not fit its log") }
    }
}
