import NotewrapProtocol
import NotewrapSupport

/// How much of the verified log the index shows, and how it came by that.
package struct Coverage {
    /// The last entry that has been applied.
    package private(set) var applied: Int = 0
    /// Entries that were correctly signed but invalid, and so changed nothing.
    package private(set) var rejected: [Int] = []
    /// The parts of the applied log that came from checkpoints, in order.
    package private(set) var gaps: [Gap] = []
    /// The prune that the index was last rebuilt from.
    package private(set) var prune: PruneMark?
    /// What that prune superseded is still here, since unsent changes may need it.
    private(set) var holdsPruned: Bool = false
    /// The `ReplayCost` of the latest sound checkpoint and all that follows it.
    package private(set) var backlog: Int = 0
    /// A new device would not reach this device's state from the log as it is.
    package private(set) var owesCheckpoint: Bool = false
    /// A repair passed over an entry that the relay could not give, and that another device may have.
    private var hasForgiven: Bool = false

    init() {}

    /// Whether this device has replayed all that no prune has cut.
    package var isWhole: Bool { !hasForgiven && gaps.allSatisfy { $0.checkpoint == prune?.checkpoint } }

    /// The oldest revision that no prune has taken.
    package var cut: Int { prune?.cut ?? 0 }

    package func gap(hiding revision: Int) -> Gap? { gaps.first { $0.hides(revision) } }

    mutating func pass(_ sequence: Int) { applied = max(applied, sequence) }

    mutating func count(_ manifest: Manifest) { backlog += ReplayCost.of(manifest) }

    mutating func reject(_ sequence: Int) { rejected.append(sequence) }

    mutating func forgive() {
        owesCheckpoint = true
        hasForgiven = true
    }

    mutating func leap(over gap: Gap, to checkpoint: Manifest) {
        gaps.append(gap)
        applied = gap.end
        backlog = ReplayCost.of(checkpoint)
    }

    mutating func agree(with checkpoint: Manifest) {
        backlog = ReplayCost.of(checkpoint)
        owesCheckpoint = false
    }

    mutating func disputeCheckpoint() { owesCheckpoint = true }

    /// For an index that has been emptied.
    mutating func restart() {
        var fresh = Coverage()
        fresh.prune = prune
        fresh.holdsPruned = holdsPruned
        self = fresh
    }

    mutating func take(_ mark: PruneMark?) {
        prune = mark
        holdsPruned = mark != nil
    }

    mutating func notePrunedIsGone() { holdsPruned = false }

    mutating func rewind(to revision: Int) {
        applied = revision
        gaps.removeAll { $0.end > revision }
        rejected.removeAll { $0 > revision }
    }

    /// The stored state has the first two fields apart from the others.
    init(applied: Int, rejected: [Int], restFrom reader: inout ByteReader) throws {
        self.applied = applied
        self.rejected = rejected
        gaps = try reader.list()
        prune = try reader.optional()
        holdsPruned = try reader.flag()
        backlog = try reader.number()
        owesCheckpoint = try reader.flag()
        hasForgiven = try reader.flag()
    }

    func writeRest(to writer: inout ByteWriter) {
        writer.list(gaps)
        writer.optional(prune)
        writer.flag(holdsPruned)
        writer.number(min(backlog, ByteReader.largestNumber))
        writer.flag(owesCheckpoint)
        writer.flag(hasForgiven)
    }
}
