import Notewrap

/// Takes a watcher's alerts to the desktop, in their order, and never makes the watcher wait.
struct DesktopNotifier: Sendable {
    private struct Notification: Sendable {
        let summary: String
        let body: String
        let expiry: ContinuousClock.Instant
    }

    /// At a login, the service starts before the desktop does.
    private static let waitForDesktop: Duration = .seconds(600)
    private static let retryInterval: Duration = .seconds(3)
    private static let queueLimit: Int = 32
    private static let messageLimit: Int = 600

    private let queue: AsyncStream<Notification>.Continuation
    private let delivery: Task<Void, Never>

    init() {
        let (waiting, queue) = AsyncStream<Notification>.makeStream(bufferingPolicy: .bufferingNewest(Self.queueLimit))
        self.queue = queue
        delivery = Task {
            // A cancelled stream still gives what it holds.
            for await notification in waiting {
                guard await Self.deliver(notification) || !Task.isCancelled else { return }
            }
        }
    }

    /// - Parameter console: Says which vault it is about.
    func post(_ alert: SyncAlert, about console: Console) {
        var message: String = String(alert.message.unicodeScalars.prefix(Self.messageLimit))
        if alert.message.unicodeScalars.count > Self.messageLimit { message += "…" }
        queue.yield(
            Notification(
                summary: alert.title + (console.vault.map { " (\($0))" } ?? ""),
                body: ([message] + Self.advice(for: alert).map { console.namingVault(in: $0) }).joined(separator: "\n"),
                expiry: .now + Self.waitForDesktop))
    }

    /// Gives what is left one last try.
    func finish() async {
        queue.finish()
        delivery.cancel()
        await delivery.value
    }

    private static func deliver(_ notification: Notification) async -> Bool {
        guard let server = NotificationServer() else { return false }
        while await !server.show(summary: notification.summary, body: notification.body) {
            guard !Task.isCancelled, ContinuousClock.now < notification.expiry else { return false }
            try? await Task.sleep(for: retryInterval)
        }
        return true
    }

    private static func advice(for alert: SyncAlert) -> [String] {
        switch alert {
        case .failing(let error, let since):
            let next: String = error == .keyStoreLocked ? "To go on: notewrap unlock" : "For more: notewrap status"
            return ["It has been so since \(since.localTime). Your changes are kept.", next]
        case .stopped(let error): return Failure(error).advice
        case .withheld: return ["To see which: notewrap status"]
        case .conflicts: return ["To settle that: notewrap resolve"]
        case .newMember(let change):
            let removal: String = change.member.kind == .device ? "device revoke" : "credential remove"
            return ["If you did not expect that: notewrap \(removal) \(change.member.id)"]
        }
    }
}
