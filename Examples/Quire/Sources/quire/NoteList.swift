import CGTK
import Notewrap

/// The sidebar: every note, or those that the search finds.
final class NoteList {
    let rows: RowList = RowList()

    private let vault: Vault
    private let window: Window
    /// However many changes come during a reload, one more reload follows.
    private let reloads = AsyncStream<Void>.makeStream(bufferingPolicy: .bufferingNewest(1))

    init(vault: Vault, window: Window) {
        self.vault = vault
        self.window = window
        gtk_box_append(window.layout["sidebar"].cast(), rows.widget.cast())
        window.layout["search"].on("search-changed") { [reloads] in reloads.continuation.yield() }
    }

    func follow() async {
        window.attempt(followChanges)
        for await _ in reloads.stream {
            do {
                rows.rows = try await load(matching: window.layout["search"].text)
            } catch {
                window.tell("\(error)")
            }
        }
    }

    private func followChanges() async throws {
        while !Task.isCancelled {
            // The cursor comes before the reload, so that no change falls between the two.
            let cursor = try await vault.cursor()
            reloads.continuation.yield()
            do {
                for try await _ in vault.changes(since: cursor) { reloads.continuation.yield() }
            } catch let error as VaultError where error.code == .reloadNeeded {
                continue
            }
        }
    }

    private func load(matching query: String) async throws -> [RowList.Row] {
        guard query.isEmpty else {
            return try await vault.search(query, linesInEach: 1).map { row($0.info, $0.lines.first?.text) }
        }
        return try await vault.summaries().map {
            row($0.info, $0.text?.split(maxSplits: 1, whereSeparator: \.isNewline).first.map(String.init))
        }
    }

    private func row(_ note: NoteInfo, _ line: String?) -> RowList.Row {
        RowList.Row(id: note.id, title: note.path.title, detail: note.isConflictCopy ? "In conflict" : line ?? "")
    }
}
