import NotewrapProtocol
import NotewrapSupport

/// Sends the outbox.
package final class Push {
    /// Has the last look at the unsent changes, which it may alter. It calls `choose` in the same transaction, with
    /// those that are to wait for a later sync.
    package typealias Vetting = (_ choose: (_ postponed: Set<NoteID>) throws -> Void) throws -> Void

    /// A note was deleted, or came to be ignored, while its blobs went up.
    private struct TakenBack: Error {}

    /// Up to these sizes, trying costs less than asking whether the quota has room. Small notes get more: they fill
    /// what room there is, so the next try is refused at once, while a large file would go up in part each time.
    private static let unaskedBytes: Int = 64 << 20
    private static let unaskedBytesInLargeFiles: Int = 2 << 20

    /// Set if the last push left changes unsent for lack of quota.
    private(set) var shortage: VaultError?
    /// The changes that the last push left, because their files had changed since they were read.
    package private(set) var overtaken: Set<NoteID> = []
    /// How things stood when changes were last chosen.
    private var chosenAt: (reloads: Int, changes: Int) = (0, 0)
    private let pull: Pull
    private let carrier: Carrier
    private let index: NoteIndex
    private let brake: Brake
    private let transaction: Transaction
    /// Gives them if the device is read-only.
    private let keptChanges: () -> KeptChanges?

    init(
        pull: Pull, carrier: Carrier, index: NoteIndex, brake: Brake, transaction: Transaction,
        keptChanges: @escaping () -> KeptChanges?
    ) {
        self.keptChanges = keptChanges
        self.pull = pull
        self.carrier = carrier
        self.index = index
        self.brake = brake
        self.transaction = transaction
    }

    /// Sends every unsent change that is not postponed. The log must have been pulled just before.
    ///
    /// What the quota has no room for is left in `shortage`, so that the rest of the sync can go on.
    ///
    /// - Parameter vetting: Runs each time that changes are chosen, before any of them is sent, blobs included; and again
    ///   between a large upload and its entry.
    package func run(vetting: @escaping Vetting = { try $0([]) }) throws {
        if let kept = keptChanges() { return try vetting { _ in try kept.report() } }
        let wasShort = shortage.take() != nil
        overtaken = []
        var isCurrent = true
        var carrier = carrier
        carrier.confirm = { try self.confirm($0, vetting) }
        try pull.link.racing {
            if !exchange(&isCurrent, with: false) { try pull.run() }
            do {
                if try !wasShort && sendAllIfItFits(choose(vetting).shipment, by: carrier) { return true }
                var rationed = RationedPush(carrier: carrier) { try self.choose(vetting) }
                shortage = try rationed.run()
                return true
            } catch is TakenBack {
                return false
            } catch let unsendable as Unsendable {
                try setAside(unsendable.edits)
                return false
            }
        }
    }

    /// The next scan takes in a file that has changed. An attachment that no file has any more is gone.
    private func setAside(_ edits: [Edit]) throws {
        try transaction.write {
            for edit in edits {
                guard let new = edit.new, try index.version(of: edit.id)?.content == new.content else { continue }
                guard try !carrier.contents.isAtHand(new.content) else {
                    overtaken.insert(edit.id)
                    carrier.contents.environment.observe(.moved(.overtaken))
                    carrier.errand.report.warn(
                        "\(new.path) changed while it was being sent, and goes up again.", about: .done)
                    continue
                }
                try index.revert(edit.id)
                carrier.errand.report.warn(
                    "\(new.path) was not sent, since its content is neither on this device nor on the relay.")
            }
        }
    }

    private func confirm(_ changes: [Change], _ vetting: Vetting) throws {
        var isWanted = true
        try vetting { postponed in
            isWanted = try transaction.read {
                if postponed.isEmpty, chosenAt == (transaction.reloads, index.changeCount) { return true }
                return try changes.allSatisfy { change in
                    try change.version == nil
                        || (!postponed.contains(change.id) && index.isUnsent(change.id)
                            && index.version(of: change.id) != nil)
                }
            }
        }
        guard isWanted else { throw TakenBack() }
    }

    /// Vetting, braking and choosing are one transaction, so that nothing slips in unseen.
    private func choose(_ vetting: Vetting) throws -> (shipment: Shipment, postponed: Set<NoteID>) {
        var unsent: [Edit] = []
        var postponed: Set<NoteID> = []
        try vetting { vetted in
            let waiting = vetted.union(overtaken)
            try transaction.write(durable: false) {
                try brake.letThrough(allBut: waiting)
                unsent = try index.unsentEdits()
                chosenAt = (transaction.reloads, index.changeCount)
            }
            postponed = waiting
        }
        return (Shipment(of: unsent) { postponed.isEmpty || !postponed.contains($0.id) }, postponed)
    }

    private func sendAllIfItFits(_ shipment: Shipment, by carrier: Carrier) throws -> Bool {
        var size: Int = 0
        var inLargeFiles: Int = 0
        for edit in shipment.edits {
            let bytes: Int = edit.size
            size += bytes
            if bytes > Piece.sizeLimit { inLargeFiles += bytes }
        }
        let isWorthAsking: Bool = size > Self.unaskedBytes || inLargeFiles > Self.unaskedBytesInLargeFiles
        if isWorthAsking, try size > pull.link.client().usage().room / 2 { return false }
        do {
            try carrier.send(shipment)
            return true
        } catch let refusal as Refusal where refusal.code == .quotaFull {
            return false
        }
    }
}
