import Glibc
import NotewrapSystem

/// What a computer's disks have in common: a clock, and a plan for when writing goes wrong.
package final class Machine: @unchecked Sendable {
    package enum Fault: String, CaseIterable, Sendable {
        /// One write fails, and the process goes on.
        case writeFails = "write fails"
        /// The process dies. What it wrote stays.
        case processKilled = "process killed"
        /// The process dies, and what it had not flushed may vanish.
        case powerCut = "power cut"
    }

    package let clock: SimulatedClock = SimulatedClock()
    /// Strikes at the write after this many.
    package var plan: (fault: Fault, after: Int)?
    /// The fault that has struck since this was last cleared.
    package var struck: Fault?
    /// Runs before each look at the folder, or change to it: the user's chance to save at a bad moment.
    package var interruption: () -> Void = {}
    /// Runs before each request to the relay.
    var beforeRequest: () throws -> Void = {}

    package init() {}

    var isDown: Bool { struck == .processKilled || struck == .powerCut }

    func read() throws { if isDown { throw SystemError(EIO, "read") } }

    func write() throws {
        try read()
        guard let (fault, after) = plan else { return }
        plan = after > 0 ? (fault, after - 1) : nil
        guard after == 0 else { return }
        struck = fault
        throw SystemError(ENOSPC, "write")
    }
}
