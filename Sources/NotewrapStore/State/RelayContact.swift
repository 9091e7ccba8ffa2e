import NotewrapProtocol
import NotewrapSupport

/// The relay that this device uses, and its last login there.
package struct RelayContact {
    struct State {
        var address: RelayAddress
        var token: Bytes = []
    }

    let state: Cell<State>
    let usage: SealedValue<Usage>
    let contents: ContentStore
    let transaction: Transaction

    package var address: RelayAddress { state.value.address }

    package var token: Bytes { state.value.token }

    package func keep(_ address: RelayAddress, token: Bytes) throws {
        guard address != self.address || token != self.token else { return }
        try transaction.write(durable: address != self.address) { state.value = State(address: address, token: token) }
    }

    package func keep(_ reported: Usage) throws {
        // A job that has failed may have left drafts, which this commit would keep.
        guard !contents.hasUnsavedDrafts, try transaction.read(usage.get) != reported else { return }
        try transaction.write(durable: false) { usage.set(reported) }
    }
}
