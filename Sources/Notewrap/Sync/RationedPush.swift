import NotewrapProtocol
import NotewrapSupport

/// Sends what a nearly full account has room for, smallest first, and every deletion. It names what is left.
struct RationedPush {
    /// Gives the unsent changes as they are now, and those among them that must wait.
    typealias Choice = () throws -> (shipment: Shipment, postponed: Set<NoteID>)

    /// Each try sends something, or halves what the next one may send.
    private static let tries: Int = 64
    private static let filesNamed: Int = 50

    private let carrier: Carrier
    private let choose: Choice
    /// Nil until the relay has been asked.
    private var usage: Usage?
    /// The first refusal may be for what an interrupted upload had left, which the relay then removes.
    private var wasRefused: Bool = false
    /// Lowered whenever the relay again refuses what seemed to fit.
    private var ceiling: Int = .max

    init(carrier: Carrier, choose: @escaping Choice) {
        self.carrier = carrier
        self.choose = choose
    }

    /// Returns the error to end the sync with, unless everything fitted after all.
    mutating func run() throws -> VaultError? {
        try sendWhatFits()
        if try sendDeletions() { try sendWhatFits() }
        let unsent = try choose().shipment
        guard carrier.hasAnything(in: unsent) else { return nil }
        return name(unsent.edits)
    }

    private mutating func sendWhatFits() throws {
        for _ in 0..<Self.tries {
            let unsent = try choose().shipment
            guard carrier.hasAnything(in: unsent) else { return }
            let usage = try carrier.appender.link.client().usage()
            self.usage = usage
            var prices = QuotaPrices(log: carrier.appender.log.entries, contents: carrier.contents)
            let edits = try unsent.edits.map { try withoutHopelessParents($0, quota: usage.quota, &prices) }
            let room = min(usage.room, ceiling)
            let chosen = try prices.cheapest(of: edits, within: room)
            let shipment = Shipment(of: edits + unsent.waiting) { chosen.ids.contains($0.id) }
            guard chosen.price <= room, !shipment.edits.isEmpty || edits.isEmpty else { return }
            do {
                try carrier.send(shipment)
                warnOfParents(in: unsent.edits, missingFrom: shipment.edits)
            } catch let refusal as Refusal where refusal.code == .quotaFull {
                if exchange(&wasRefused, with: true) { ceiling = chosen.price / 2 }
            }
        }
    }

    /// Sends the deletions, and the folders that they may have left empty. False if there were none, or no way to.
    private func sendDeletions() throws -> Bool {
        let (unsent, postponed) = try choose()
        guard unsent.edits.contains(where: { $0.new == nil }) else { return false }
        let shipment = Shipment(of: unsent.edits + unsent.waiting) {
            !postponed.contains($0.id) && ($0.new == nil || ($0.base == nil && $0.new?.kind == .folder))
        }
        var edits = shipment.edits.filter { $0.new == nil } + shipment.edits.filter { $0.new != nil }
        for place in edits.indices { edits[place].ancestry.parents = [] }
        func change(_ edit: Edit) -> Change {
            Change(id: edit.id, version: edit.new, pieces: [], drafts: edit.ancestry.drafts)
        }
        let batches = edits.batches(limit: EntryMaker.inlineLimit) { Manifest(changes: [change($0)]).encoded.count }
        for batch in batches {
            do {
                try carrier.appender.appendDeletion(Manifest(changes: batch.map(change)))
            } catch let refusal as Refusal where refusal.code == .quotaFull {
                return false
            }
            carrier.errand.report.uploaded += batch.count { ($0.new ?? $0.base)?.kind != .folder }
            warnOfParents(in: unsent.edits, missingFrom: batch)
        }
        return true
    }

    /// A replaced text that even an empty account could not hold would keep its note back for ever.
    private func withoutHopelessParents(_ edit: Edit, quota: Int, _ prices: inout QuotaPrices) throws -> Edit {
        var lighter = edit
        try lighter.ancestry.parents.removeAll { try prices.pieces(of: [$0]).values.reduce(0, +) > quota }
        return lighter
    }

    private func warnOfParents(in unsent: [Edit], missingFrom sent: [Edit]) {
        let kept = Dictionary(sent.map { ($0.id, $0.ancestry.parents.count) }) { $1 }
        for edit in unsent where kept[edit.id].map({ $0 < edit.ancestry.parents.count }) == true {
            let note = (edit.new ?? edit.base).map { "\($0.path)" } ?? "a deleted note"
            carrier.errand.report.warn(
                "The quota has no room for a replaced version of \(note), so history will not have it.")
        }
    }

    private func name(_ edits: [Edit]) -> VaultError {
        let versions = edits.compactMap { $0.new ?? $0.base }.sorted { $0.content.size > $1.content.size }
        for version in versions.prefix(Self.filesNamed) {
            carrier.errand.report.fail(
                "\(version.path) (\(version.content.size.asSize)) was not sent, for lack of quota.")
        }
        let others = versions.count > 1 ? " and \(versions.count - 1) more" : ""
        let what = versions.first.map { "\($0.path)\(others)" } ?? "the record of a repair"
        let figures = usage.map { " It uses \($0.held.asSize) of its \($0.quota.asSize)." } ?? ""
        return VaultError(
            .quotaFull,
            "The account's quota has no room for \(what).\(figures) What fitted was sent, and the rest is kept on this "
                + "device. Delete files and prune, or ask the relay's operator for more.")
    }
}
