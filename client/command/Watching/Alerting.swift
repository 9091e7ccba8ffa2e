import Notewrap
import NotewrapCommandLine

/// Whether and when a watcher tells the desktop.
struct Alerting: Sendable {
    static let after: Option = Option(
        "notify-after", "TIME", summary: "How long a watcher may fail before it tells the desktop. Default: 5m.")
    static let never: Option = Option("no-notify", summary: "Have a watcher tell the desktop nothing.")

    private let patience: Duration
    private let notifier: DesktopNotifier?

    init(_ arguments: Arguments) throws {
        patience = try arguments.seconds(Self.after).map { Duration.seconds($0) } ?? WatchAlerts.usualPatience
        guard patience <= .seconds(365 * 86_400) else { throw UsageError("\(Self.after.spelling) takes at most 365d.") }
        notifier = arguments.has(Self.never) ? nil : DesktopNotifier()
    }

    /// For one vault's events.
    func alerts(about console: Console) -> WatchAlerts {
        WatchAlerts(patience: patience) { [notifier] in notifier?.post($0, about: console) }
    }

    /// Runs a watch, and then lets its last alert reach the desktop.
    func delivering<Value>(_ watch: () async throws -> Value) async throws -> Value {
        do {
            let value: Value = try await watch()
            await notifier?.finish()
            return value
        } catch {
            await notifier?.finish()
            throw error
        }
    }
}
