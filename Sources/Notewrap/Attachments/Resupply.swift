import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// Gives a relay the live attachments that it has lost. Their old blobs cannot be made again, so each is sealed afresh,
/// and cited by a change that alters nothing.
struct Resupply {
    let audit: AttachmentAudit
    let carrier: Carrier
    let stock: RelayStock
    let duties: AttachmentDuties
    let errand: Errand

    private var fetch: AttachmentFetch { audit.fetch }
    private var link: RelayLink { fetch.pull.link }

    /// It stays due for as long as the relay lacks a live attachment.
    func runIfDue() throws {
        guard case let state = try duties.value, state.mustResupply else { return }
        var advice = VaultError.adviceOnLostAttachments
        do {
            try run()
        } catch let refusal as Refusal where refusal.code == .quotaFull {
            advice = "The account is full: make room, or have its quota raised, and sync."
        }
        let damaged = Set(try fetch.citations.damaged().map(\.id))
        let lacking = try lost().filter { !damaged.contains($0.id) }
        if !lacking.isEmpty {
            errand.report.fail(
                "The relay lacks the content of \(VaultError.list(lacking.map { "\($0.version.path)" })), and this device could not give it. "
                    + advice)
        }
        if lacking.isEmpty || state.owesLossNotice { try reportOldVersions(butFor: lacking) }
        let isTold = try lacking.isEmpty || !state.owesLossNotice || tellOthers()
        try duties.commit { ($0.mustResupply, $0.owesLossNotice) = (!lacking.isEmpty, !isTold) }
    }

    /// Also cites anew what a member gave a false place.
    func run() throws {
        guard !carrier.appender.log.isReadOnly else { return }
        var isCurrent = true
        try link.racing {
            if !exchange(&isCurrent, with: false) { try fetch.pull.run() }
            let notes = try wanting().filter { try canSupply($0.version.content) }
            // A note with a change of its own is seen to when that is sent.
            let unsent = try fetch.transaction.read(audit.index.unsentEdits)
            let ids = Set(notes.map(\.id)).subtracting(unsent.map(\.id))
            guard !ids.isEmpty else { return true }
            let edits = notes.filter { ids.contains($0.id) }.map { Edit(id: $0.id, base: $0.version, new: $0.version) }
            try carrier.send(Shipment(of: edits + unsent) { ids.contains($0.id) })
            fetch.environment.observe(.moved(.resupplied))
            return true
        }
    }

    private func canSupply(_ content: Content) throws -> Bool {
        try fetch.contents.isAtHand(content)
            || fetch.placements.checked(content).map { try stock.lacking(Set($0.blobs)).isEmpty } == true
    }

    /// The live notes that the relay has lost. A prune since the last pull may have dropped a version rightly.
    func lost() throws -> [NoteRecord] {
        let log = carrier.appender.log
        while true {
            let prune = log.chain.prune
            let notes = try wanting()
            guard !notes.isEmpty else { return [] }
            try fetch.pull.run()
            if log.chain.prune == prune { return notes }
        }
    }

    /// The live notes whose places in the log are of no use.
    private func wanting() throws -> [NoteRecord] {
        let live = try audit.live()
        let lacking = try stock.lacking(Set(live.flatMap(\.stored.blobs)))
        return try live.filter { _, stored in
            try stored.isUnplaced || stored.blobs.contains(where: lacking.contains) || fetch.citations.isFalse(stored)
        }.map(\.note)
    }

    /// The devices that have the files would otherwise find the relay's log whole, and suspect nothing.
    private func tellOthers() throws -> Bool {
        guard !carrier.appender.log.isReadOnly else { return true }
        var isCurrent = true
        do {
            try link.racing {
                if !exchange(&isCurrent, with: false) { try fetch.pull.run() }
                try carrier.appender.append(Manifest(changes: [], abandoned: [Manifest.lossMark]), data: [], blobs: [])
                return true
            }
            return true
        } catch let refusal as Refusal where refusal.code == .quotaFull {
            return false
        }
    }

    private func reportOldVersions(butFor live: [NoteRecord]) throws {
        let contents = Set(live.map(\.version.content))
        let old = try audit.lostVersions(lacking: link.client().missing).filter { !contents.contains($0.content) }
        guard !old.isEmpty else { return }
        errand.report.warn(
            "The relay has lost old versions of attachments that this device does not have: \(VaultError.list(old.map(\.name))). A prune drops them."
        )
    }
}
