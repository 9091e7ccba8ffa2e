import FoundationEssentials
import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapSupport

/// `sync --all --watch`.
struct WatchAll: Sendable {
    let vaults: AllVaults
    let console: Console
    let alerting: Alerting

    /// Syncs until SIGTERM or SIGINT, then prints each vault's totals.
    func run() async throws {
        let totals: [String: SyncReport] = try await alerting.delivering {
            try await untilTerminated { try await follow() }
        }
        let results: [JSON] = totals.sorted { $0.key < $1.key }.map {
            JSON([JSON.Field("name", .string($0.key))], JSON($0.value))
        }
        try console.result(["vaults": .array(results)], [])
    }

    private func follow() async throws -> [String: SyncReport] {
        let (events, sink) = AsyncStream<(VaultShelf.Entry, WatchEvent)>.makeStream()
        return try await withThrowingTaskGroup(of: Void.self) { group in
            group.addTask {
                defer { sink.finish() }
                try await vaults.shelf.watchAll(choose: vaults.provider) { sink.yield(($0, $1)) }
            }
            var logs: [String: WatchLog] = [:]
            var alerts: [String: WatchAlerts] = [:]
            for await (entry, event) in events {
                if logs[entry.name] == nil {
                    logs[entry.name] = WatchLog(console: vaults.console(for: entry))
                    alerts[entry.name] = alerting.alerts(about: vaults.console(for: entry))
                }
                // Only a new start runs the new program, and the service makes one after a failure.
                if case .interrupted(let error) = event, error.code == .newerFormat, Self.hasBeenUpgraded {
                    throw error
                }
                logs[entry.name]?.note(event)
                alerts[entry.name]?.note(event)
            }
            try await group.waitForAll()
            return logs.mapValues(\.total)
        }
    }

    private static var hasBeenUpgraded: Bool {
        (try? FileManager.default.destinationOfSymbolicLink(atPath: "/proc/self/exe"))?.hasSuffix(" (deleted)") == true
    }
}
