import Notewrap

/// The result of an operation, and what the user should be told about it.
package struct Reported<Value: Sendable>: Sendable {
    package let value: Value
    package let report: SyncReport
}

extension Vault {
    /// Takes in the folder's changes, and shows the vault's there. It needs no network.
    package func refreshFolder() async throws -> SyncReport { try await mirrored { _ in }.report }

    /// Runs an operation between taking in the folder's changes and showing its result there.
    func mirrored<Value: Sendable>(
        deletions: Mirror.Deletions = .brake, _ operation: @escaping @Sendable (Replica) throws -> Value
    ) async throws -> Reported<Value> {
        let (value, report) = try await performMirrored(
            deletions: deletions, before: { _ in }, { replica, _ in try operation(replica) })
        return Reported(value: value, report: report)
    }
}
