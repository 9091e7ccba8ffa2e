import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// What this device is in the middle of telling the relay.
package struct Sending {
    struct State {
        /// Writes that were sent for the entry after the applied ones, and that may or may not have arrived.
        var inFlight: [RandomID] = []
        var abandoned: [Digest] = []
    }

    private static let inFlightLimit: Int = 256

    let state: Cell<State>
    let entries: LocalLog
    let transaction: Transaction

    /// What the next upload must record as `Manifest.abandoned`.
    package var abandoned: [Digest] { state.value.abandoned }

    var isIdle: Bool { state.value.inFlight.isEmpty }

    var lastInFlight: RandomID? { state.value.inFlight.last }

    /// If the reply is lost, this is how the entry will be recognised, and not merged with later edits to itself. A
    /// prune may have taken its body from the relay by then.
    package func expect(_ entry: Entry) throws {
        try transaction.write {
            state.value.inFlight = state.value.inFlight.suffix(Self.inFlightLimit - 1) + [entry.header.writeID]
            try transaction.commit { try entries.addBlob(entry.body ?? [], hash: entry.header.bodyHash, isDraft: true) }
        }
    }

    /// The relay has said that it did not take the entry.
    package func forget(_ entry: Entry) throws {
        try transaction.write(durable: false) { state.value.inFlight.removeAll { $0 == entry.header.writeID } }
    }

    func expects(_ header: Header) -> Bool { state.value.inFlight.contains(header.writeID) }

    func noteArrival(of manifest: Manifest) {
        if manifest.abandoned == abandoned { state.value.abandoned = [] }
        expectNothing()
    }

    func expectNothing() { state.value.inFlight = [] }

    func owe(abandoned: [Digest]) { state.value.abandoned = abandoned }
}
