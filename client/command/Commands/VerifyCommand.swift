import Notewrap
import NotewrapSupport

/// `verify`.
struct VerifyCommand: Sendable {
    let console: Console
    let opener: VaultOpener

    func run() async throws {
        let result = try await opener.open().verify()
        result.warnings.forEach(console.warn)
        for entry in result.ignoredEntries {
            console.warn("Entry \(entry) is signed by a member but invalid, and changes nothing.")
        }
        try console.result(
            [
                "entries": .number(result.entries), "blobs": .number(result.blobs), "notes": .number(result.notes),
                "ignoredEntries": .array(result.ignoredEntries.map(JSON.number)),
            ],
            [
                "All sound: \(counted(result.entries, "entry", plural: "entries")), \(counted(result.blobs, "blob")) and "
                    + "\(counted(result.notes, "note")), here and on the relay."
            ])
    }
}
