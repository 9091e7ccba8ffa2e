import NotewrapSystem

/// How the latest syncs went. A change goes with the next commit.
package struct SyncHealth {
    struct State {
        /// Milliseconds since 1970, or 0 for never.
        var lastSync: Int64 = 0
        /// The code of the error with which the relay's data last failed a sync, unless one has finished since.
        var relayFault: String = ""
    }

    let state: Cell<State>
    let failure: SealedValue<StoredFailure>
    let clock: any WallClock

    var lastSync: Int64 { state.value.lastSync }

    package var hasEverFinished: Bool { lastSync != 0 }

    package var lastError: VaultError? { get throws { try failure.get().map { SyncFailure($0).error } } }

    package var relayFault: VaultError.Code? {
        state.value.relayFault.isEmpty ? nil : VaultError.Code(rawValue: state.value.relayFault)
    }

    /// Whether the brake has stopped a sync since one last finished.
    var hasBraked: Bool { get throws { try failure.get()?.hasBraked == true } }

    /// - Parameter failures: What the sync left out.
    package func noteFinish(failures: [String]) throws {
        state.value = State(lastSync: clock.now)
        try noteOutcome(failures: failures)
    }

    /// As `noteFinish`, for a round that did not involve a relay.
    package func noteOutcome(failures: [String]) throws {
        if let first = failures.first {
            let more = failures.count > 1 ? " And \(failures.count - 1) more." : ""
            try note(VaultError(.incomplete, first + more))
        } else if try failure.get() != nil {
            failure.set(nil)
        }
    }

    package func note(_ error: VaultError) throws {
        if [.relayDamaged, .relayForked, .relayForgot, .newerFormat].contains(error.code) {
            state.value.relayFault = error.code.rawValue
        }
        failure.set(StoredFailure(error, at: clock.now, after: try failure.get()))
    }
}
