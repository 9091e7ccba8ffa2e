// A shared journal: each device adds lines to one note, and the library merges them.
import FoundationEssentials
import Glibc
import Notewrap

let usage = """
    usage: jotter DIRECTORY create RELAY ACCOUNT [INVITE]    reads a password from standard input
           jotter DIRECTORY join RELAY ACCOUNT               reads that password or the recovery code
           jotter DIRECTORY add TEXT | show | follow
    """
let journal: NotePath = "journal.md"

func warn(_ message: String) { _ = write(STDERR_FILENO, message + "\n", message.utf8.count + 1) }

func fail(_ message: String, status: Int32 = 1) -> Never {
    warn(message)
    exit(status)
}

func readCredential() -> Credential {
    guard let line = readLine() else { fail(usage, status: 2) }
    return (try? RecoveryCode(line)).map(Credential.recoveryCode) ?? .password(line)
}

func readJournal(_ vault: Vault) async throws -> (content: Data, revision: NoteRevision) {
    do {
        let note = try await vault.note(at: journal)
        return (note.content, note.revision)
    } catch let error as VaultError where error.code == .notFound {
        return (Data(), .absent)
    }
}

func show(_ vault: Vault) async throws {
    // Another device wrote this, so its control characters must not reach the terminal.
    let text = String(decoding: try await readJournal(vault).content, as: UTF8.self).unicodeScalars
    print(String(text.filter { $0 == "\n" || $0.properties.generalCategory != .control }), terminator: "")
    fflush(nil)
}

func tell(_ report: SyncReport) {
    for change in report.memberChanges {
        warn("A \(change.member.kind) was \(change.wasAdded ? "added to" : "removed from") the vault.")
    }
    for copy in report.conflicts { warn("Two edits clashed, and one of them is in \(copy).") }
}

func syncIfOnline(_ vault: Vault) async throws {
    do {
        tell(try await vault.sync())
    } catch let error as VaultError where [.relayUnreachable, .relayBusy].contains(error.code) {
        warn("Offline. Changes are kept for the next time.")
    }
}

func run(_ command: String, _ operands: [String], in directory: URL) async throws {
    // This leaves the key unprotected. A desktop app would take SecretServiceKeyProvider.
    let keys = try FileKeyProvider(directory: directory, namespace: "jotter")
    switch (command, operands.count) {
    case ("create", 2...3), ("join", 2):
        guard let relay = URL(string: operands[0]) else { fail(usage, status: 2) }
        if command == "join" {
            _ = try await Vault.join(
                relay: relay, account: operands[1], credential: readCredential(), directory: directory,
                keyProvider: keys)
        } else {
            let (vault, code) = try await Vault.create(
                relay: relay, account: operands[1], credential: readCredential(), invite: operands.dropFirst(2).first,
                directory: directory, keyProvider: keys)
            print("Write down this recovery code: \(code.text)")
            try await vault.write(Data("# Journal\n".utf8), to: journal)
            try await syncIfOnline(vault)
        }
    case ("add", 1):
        let vault = try await Vault.open(directory: directory, keyProvider: keys)
        let (content, revision) = try await readJournal(vault)
        try await vault.write(content + Data("- \(operands[0])\n".utf8), to: journal, basedOn: revision)
        try await syncIfOnline(vault)
    case ("show", 0):
        let vault = try await Vault.open(directory: directory, keyProvider: keys)
        try await syncIfOnline(vault)
        try await show(vault)
    case ("follow", 0):
        let vault = try await Vault.open(directory: directory, keyProvider: keys)
        try await show(vault)
        for try await case .synced(let report) in vault.watch() {
            tell(report)
            if report.changedPaths.contains(journal) { try await show(vault) }
        }
    default: fail(usage, status: 2)
    }
}

let words = Array(CommandLine.arguments.dropFirst())
guard words.count >= 2 else { fail(usage, status: 2) }
do {
    try await run(words[1], Array(words.dropFirst(2)), in: URL(filePath: words[0]))
} catch {
    fail("error: \(error)")
}
