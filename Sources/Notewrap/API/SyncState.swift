/// How syncing stands, for an indicator.
@nonexhaustive public enum SyncState: Equatable, Sendable {
    /// The vault is only on this device: it has no account yet.
    case notConnected
    /// The last sync finished, and nothing waits to be sent.
    case upToDate
    /// There are changes to send, or there has been no sync yet, and none is running in this process.
    case pending
    /// This process is talking to the relay.
    case syncing
    /// The last sync could not reach the relay, or found it busy. Changes are kept, and a watch tries again.
    case offline
    /// Something stops syncing that the user must see to, such as a full quota, a locked key store or a revocation.
    case needsUser(VaultError)
}

extension Vault {
    /// A sync that is over sooner does not replace `offline` or `needsUser`, or each new try would make them flicker.
    private static let glimpse: Duration = .milliseconds(500)

    /// How syncing stands now. It needs no network, and never asks the user for a key.
    public func syncState() async throws -> SyncState {
        let isSyncing = engine.isSyncing
        let resting = try await restingState()
        return isSyncing && resting != .notConnected ? .syncing : resting
    }

    /// The state now, and each new one, until the task is cancelled. It does not sync: ``watch()`` does.
    public func syncStates() -> AsyncStream<SyncState> {
        AsyncStream(bufferingPolicy: .bufferingNewest(1)) { states in
            let task = Task {
                await followSyncState { states.yield($0) }
                states.finish()
            }
            states.onTermination = { _ in task.cancel() }
        }
    }

    private func followSyncState(_ tell: (SyncState) -> Void) async {
        var last: SyncState?
        for await _ in engine.bell.rings(atOnce: true) {
            switch last {
            case .offline, .needsUser: if engine.isSyncing { try? await Task.sleep(for: Self.glimpse) }
            default: break
            }
            let state: SyncState
            do {
                state = try await syncState()
            } catch {
                guard let error = error as? VaultError else { continue }
                state = .needsUser(error)
            }
            if exchange(&last, with: state) != state { tell(state) }
        }
    }

    private func restingState() async throws -> SyncState {
        guard !engine.keys.isLocked else { return .needsUser(.keyStoreLocked) }
        return try await read { store in
            guard store.isConnected else { return .notConnected }
            guard !store.log.isRevoked else { return .needsUser(.revoked) }
            if let error = try store.health.lastError {
                return [.relayUnreachable, .relayBusy].contains(error.code) ? .offline : .needsUser(error)
            }
            return try store.index.isAllSent && store.health.hasEverFinished ? .upToDate : .pending
        }
    }
}
