import CGTK
import Notewrap

/// Keeps the vault in sync, and shows how that stands.
final class SyncIndicator {
    private let vault: Vault
    private let window: Window
    private var isWatching: Bool = false

    init(vault: Vault, window: Window) {
        self.vault = vault
        self.window = window
        window.addAction("retry") { self.startSyncing() }
    }

    /// A watch waits for an account and for the network by itself. It ends only with what the user must mend.
    func startSyncing() {
        guard !isWatching else { return }
        isWatching = true
        window.attempt { [self] in
            window.layout["retry"].isVisible = false
            defer {
                isWatching = false
                window.layout["retry"].isVisible = true
            }
            for try await case .synced(let report) in vault.watch() {
                // Only the user can know whether a new device or credential is theirs.
                for change in report.memberChanges { window.tell(change.description) }
            }
        }
    }

    func follow() async {
        for await state in vault.syncStates() {
            let (text, style) = Self.appearance(of: state)
            window.layout["syncState"].label = text
            gtk_widget_set_name(window.layout["syncDot"].cast(), style)
            window.layout["signIn"].isVisible = state == .notConnected
            if case .needsUser(let error) = state { window.tell(error.message) }
        }
    }

    private static func appearance(of state: SyncState) -> (text: String, style: String) {
        switch state {
        case .notConnected: ("Only on this device", "idle")
        case .upToDate: ("Up to date", "good")
        case .pending, .syncing: ("Syncing…", "busy")
        case .offline: ("Offline", "idle")
        case .needsUser: ("Not syncing", "bad")
        @unknown default: ("", "idle")
        }
    }
}
