import CGTK
import Notewrap

/// Puts the parts together, for as long as the window is open.
struct Workspace {
    private static let lastSyncLimit: Duration = .seconds(3)

    let vault: Vault
    let window: Window

    func run() async {
        let list = NoteList(vault: vault, window: window)
        let editor = Editor(vault: vault, window: window)
        let indicator = SyncIndicator(vault: vault, window: window)
        list.rows.onSelect = { id in window.attempt { try await editor.open(id) } }
        editor.onShow = { list.rows.selection = $0 }
        addActions(editor: editor)
        window.attempt(list.follow)
        window.attempt(indicator.follow)
        indicator.startSyncing()

        for await _ in quitRequests() where await mayQuit(closing: editor) { break }
        window.object.isVisible = false
        await syncBriefly()
        window.destroy()
    }

    private func addActions(editor: Editor) {
        let notes = NoteActions(vault: vault, window: window, editor: editor)
        let account = SignIn(vault: vault, window: window)
        window.addAction("new", notes.create)
        window.addAction("rename", notes.rename)
        window.addAction("delete", notes.delete)
        window.addAction("restore", notes.restore)
        window.addAction("resolve", ConflictResolver(vault: vault, window: window, editor: editor).resolve)
        window.addAction("create-account", account.createAccount)
        window.addAction("join-account", account.joinAccount)
        window.addAction("add-passkey", RecoveryPasskey(vault: vault, window: window).enrol)
        window.addAction("search") { gtk_widget_grab_focus(window.layout["search"].cast()) }
    }

    private func quitRequests() -> AsyncStream<Void> {
        let (requests, requester) = AsyncStream<Void>.makeStream(bufferingPolicy: .bufferingNewest(1))
        window.object.on("close-request") { requester.yield() }
        for signal in [SIGHUP, SIGINT, SIGTERM] { onUnixSignal(signal) { requester.yield() } }
        return requests
    }

    private func mayQuit(closing editor: Editor) async -> Bool {
        do {
            try await editor.close()
            return true
        } catch {
            let dialog = Dialog(
                "The Note Is Not Saved", message: "\(error)", button: "Quit Anyway", over: window.object)
            return await dialog.run {} != nil
        }
    }

    /// What this does not send is on the disk, and goes at the next launch.
    private func syncBriefly() async {
        await withTaskGroup { group in
            group.addTask { [vault] in _ = try? await vault.sync() }
            group.addTask { try? await Task.sleep(for: Self.lastSyncLimit) }
            await group.next()
            group.cancelAll()
        }
    }
}
