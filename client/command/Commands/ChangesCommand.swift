import Glibc
import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapSupport
import NotewrapSystem

/// `changes`.
struct ChangesCommand: Sendable {
    static let since: Option = Option(
        "since", "CURSOR", summary: "Start after this change. Otherwise every note comes first, as added.")
    static let follow: Option = Option("follow", summary: "Keep printing changes until stopped. It does not sync.")

    let arguments: Arguments
    let console: Console
    let opener: VaultOpener

    func run() async throws {
        let cursor = try arguments[Self.since].map { text in
            guard let cursor = ChangeCursor(rawValue: text) else {
                throw UsageError("--since takes a \"cursor\" that 'notewrap changes' has printed.")
            }
            return cursor
        }
        let vault = try await opener.open()
        console.tell(try await vault.refreshFolder())
        guard arguments.has(Self.follow) else { return try await print(vault.changes(since: cursor, following: false)) }
        try await untilTerminated { try await print(vault.changes(since: cursor)) }
    }

    private func print(_ changes: VaultChanges) async throws {
        for try await change in changes {
            let head: JSON = [
                "cursor": .string(change.cursor.rawValue), "id": .string(change.id.rawValue),
                "kind": .string(change.kind.rawValue),
            ]
            let line = JSON.object((head.fields ?? []) + JSON.path(change.path) + JSON.path(change.from, as: "from"))
            guard try unless(EPIPE, do: { try printLine(line.text) }) != nil else { return }
        }
    }
}
