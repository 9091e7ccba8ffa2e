import Notewrap

/// The result of an operation, and what the user should be told about it.
package struct Reported<Value: Sendable>: Sendable {
    package let value: Value
    package var report: SyncReport
    /// The files that the folder cannot get without the relay.
    var unfetched: [NotePath] = []
}

extension Vault {
    /// Takes in the folder's changes, and shows the vault's there. It needs no network.
    package func refreshFolder() async throws -> SyncReport { try await mirrored { _ in }.report }

    /// Runs an operation between taking in the folder's changes and showing its result there. If the folder cannot be
    /// used now, the operation goes ahead without it, and the report says so.
    ///
    /// - Parameter history: Is fetched first, if this device lacks it.
    /// - Parameter before: Runs first, on the vault as it was.
    func mirrored<Seen, Value: Sendable>(
        deletions: Mirror.Deletions = .brake, history: [History.Need] = [],
        before: @escaping @Sendable (Store) throws -> Seen,
        _ operation: @escaping @Sendable (Store, Seen) throws -> Value
    ) async throws -> Reported<Value> {
        let warnings = try await fetchHistory(history)
        return try await change(as: .folder) { store in
            let seen = try before(store)
            let mirror = try store.takingInFolder(deletions: deletions)
            let value: Value
            // Going back in time may undo rules that nobody thought of, so only other commands choose them.
            if let mirror, deletions != .hold {
                value = try mirror.ruleKeeper.choosingRules { try operation(store, seen) }
            } else {
                value = try operation(store, seen)
            }
            try mirror?.showChanges(deletions: deletions)
            try mirror?.finish()
            for warning in warnings { store.errand.report.warn(warning) }
            try store.feed.noteTold()
            return Reported(
                value: value, report: try store.report(),
                unfetched: mirror?.supply.inbox.wishes.map(\.note.version.path) ?? [])
        }
    }

    /// Gets the attachments that an operation has brought back, which would otherwise wait for the next sync.
    func fetchingIntoFolder<Value>(after done: Reported<Value>) async throws -> Reported<Value> {
        guard !done.unfetched.isEmpty else { return done }
        var result = done
        do {
            let report = try await online { jobs in
                let store = jobs.store
                try FolderSync.restarting {
                    guard
                        let mirror = try store.locks.holding(
                            .folder, { try store.transaction.read { try store.mirror() } })
                    else { return }
                    try FolderSync(mirror, with: jobs, deletions: .hold).fetchWhatWaits()
                }
                return try store.report()
            }
            for warning in report.typedWarnings { result.report.warn(warning.text, about: warning.concern) }
            for failure in report.failures { result.report.fail(failure) }
        } catch let error as VaultError {
            throw VaultError(
                error.code,
                "The vault has been changed, but these files wait for a sync, since their content is not on this device: "
                    + "\(VaultError.list(done.unfetched.map(\.description))). \(error.message)", cause: error.cause)
        }
        return result
    }

    func mirrored<Value: Sendable>(
        deletions: Mirror.Deletions = .brake, history: [History.Need] = [],
        _ operation: @escaping @Sendable (Store) throws -> Value
    ) async throws -> Reported<Value> {
        try await mirrored(
            deletions: deletions, history: history, before: { _ in }, { store, _ in try operation(store) })
    }
}
