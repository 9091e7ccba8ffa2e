import NotewrapCommandLine

/// Every command: its words for the help, and what it runs.
enum Commands {
    typealias Action = @Sendable (Context) async throws -> Void

    static let program: Program<Action> = Program(
        name: "notewrap", summary: "Keeps notes in sync between your devices, through a relay that can read nothing.",
        options: [Options.vault, Options.home, Options.json] + KeyStores.openingOptions,
        commands: setUp + notes + history + [prune] + members + storageKey + backup,
        choices: ["K": KeyStores.choices, "KDF": ["argon2id", "pbkdf2"]], sections: manualSections)

    private static let connection: [Option] = [
        Options.linkFile, Options.relay, Options.relayKey, Options.allowHTTP, Options.caFile,
    ]

    private static let enrolment: [Option] =
        connection + [Options.account, Options.folder, Options.deviceName]
        + KeyStores.choosingOptions + Options.credential

    private static let setUp: [Command<Action>] = [
        Command(
            "init", summary: "Create a vault, with this as its first device. Asks for what it needs.",
            options: [Options.invite, InitCommand.shared] + enrolment,
            example: "init --relay https://relay.example.org --account ada --invite CODE --folder ~/Notes"
        ) { try await $0.create.run() },
        Command(
            "join", summary: "Add this device to a vault, by a pairing link or a credential. Asks for what it needs.",
            options: enrolment + [
                Options.expect, Options.readOnly, Options.replaceState, Options.allowUnignored, Options.exclude,
            ],
            example: "join --relay https://relay.example.org --account ada --folder ~/Notes"
        ) { try await $0.join.run() },
        Command(
            "sync", summary: "Send this device's changes, and get the others'.",
            options: [
                Options.watch, SyncAllCommand.all, Options.dryRun, Options.allowDeletes, Options.allowUnignored,
                Alerting.after, Alerting.never,
            ],
            example: "sync --watch"
        ) { try await $0.sync.run() },
        Command(
            "status", summary: "Say whether the notes are safe, without the network.",
            options: [StatusCommand.check, StatusAllCommand.all],
            example: "status"
        ) { try await $0.arguments.has(StatusAllCommand.all) ? $0.statusOfAll.run() : $0.status.run() },
        Command("vault list", summary: "List the vaults on this device.", example: "vault list") {
            try await $0.vaultList.run()
        },
        Command(
            "folder set", ["DIR"], summary: "Mirror the notes to this folder. Nothing is deleted.",
            example: "folder set ~/Notes"
        ) { try await $0.folder.set() },
        Command("folder detach", summary: "Stop mirroring. The files stay.", example: "folder detach") {
            try await $0.folder.detach()
        },
        Command(
            "folder exclude", ["[PATTERN]..."],
            summary: "Keep notes out of this device's folder. They stay in the vault. With no pattern, list them.",
            options: [Options.dryRun], example: "folder exclude attachments '*.mp4'"
        ) { try await $0.exclusions.exclude() },
        Command(
            "folder include", ["PATTERN..."], summary: "Bring excluded notes back to the folder.",
            example: "folder include attachments/logo.png"
        ) { try await $0.exclusions.include() },
        Command("verify", summary: "Check every entry and blob, here and on the relay.", example: "verify") {
            try await $0.verify.run()
        },
        Command(
            "repair", summary: "Mend a forked or emptied relay, or move to another one.",
            options: connection + [Options.invite] + Options.credential,
            example: "repair --relay https://new.example.org --invite CODE"
        ) { try await $0.repair.run() },
    ]

    private static let notes: [Command<Action>] = [
        Command(
            "put", ["PATH", "[FILE]"], summary: "Write a note from a file or standard input.",
            options: [Options.basedOn], example: "put ideas.md draft.md"
        ) { try await $0.notes.put() },
        Command(
            "cat", ["PATH"], summary: "Print a note.", options: [Options.revision, Options.parent],
            example: "cat ideas.md --revision 12"
        ) { try await $0.notes.cat() },
        Command("edit", ["PATH"], summary: "Write or change a note in your editor.", example: "edit ideas.md") {
            try await $0.edit.run()
        },
        Command(
            "search", ["TEXT", "[FOLDER]"], summary: "Print the lines that have this text.",
            options: [Options.matchCase, SearchCommand.deleted], example: "search 'oat milk' lists"
        ) { try await $0.search.run() },
        Command("ls", ["[FOLDER]"], summary: "List the notes.", example: "ls lists") { try await $0.notes.list() },
        Command("mv", ["FROM", "TO"], summary: "Move a note or a folder.", example: "mv ideas.md archive/ideas.md") {
            try await $0.notes.move()
        },
        Command(
            "rm", ["PATH..."], summary: "Delete notes. History keeps them.", options: [Options.recursive],
            example: "rm ideas.md"
        ) { try await $0.notes.remove() },
        Command(
            "changes", summary: "Print what has happened to the notes on this device, as lines of JSON.",
            options: [ChangesCommand.since, ChangesCommand.follow], example: "changes --follow"
        ) { try await $0.changes.run() },
    ]

    private static let history: [Command<Action>] = [
        Command(
            "history", ["[PATH]"], summary: "List changes, newest first.",
            options: [HistoryCommands.since, Options.device],
            example: "history ideas.md --since 2d"
        ) { try await $0.history.list() },
        Command("show", ["REVISION"], summary: "Show what one revision changed.", example: "show 12") {
            try await $0.history.show()
        },
        Command(
            "diff", ["[PATH]"],
            summary: "Show the latest change of a note or a folder, or all since a revision or a time.",
            options: [Options.revision, HistoryCommands.since], example: "diff ideas.md --revision 12"
        ) { try await $0.history.diff() },
        Command(
            "trash", ["[FOLDER]"], summary: "List the deleted notes, which restore brings back.",
            options: [HistoryCommands.since], example: "trash --since 2d"
        ) { try await $0.history.trash() },
        Command(
            "restore", ["[PATH]"], summary: "Undelete a note, or go back to a revision.",
            options: [Options.revision, HistoryCommands.target, Options.all],
            example: "restore ideas.md --revision 12"
        ) { try await $0.history.restore() },
        Command(
            "conflicts", ["[PATH]"], summary: "List conflict copies.", options: [ConflictCommands.diff],
            example: "conflicts --diff"
        ) { try await $0.conflicts.list() },
        Command(
            "resolve", ["[PATH]"], summary: "Settle a conflict. With no option, go through them one by one.",
            options: [Options.keep, ConflictCommands.edit], example: "resolve ideas.md --edit"
        ) { try await $0.conflicts.resolve() },
    ]

    private static let newPassword: [Option] = [Options.newPasswordFile, Options.newKDF]

    private static let members: [Command<Action>] = [
        Command("credential list", summary: "List what can open the vault.", example: "credential list") {
            try await $0.credential.list()
        },
        Command(
            "credential add", ["passkey|browser-passkey|password|recovery-code"],
            summary: "Enrol a credential, using one that the vault has.",
            options: [Options.label, Options.newPasskeyDevice, Options.newPINFile, Options.newPasskeySite] + newPassword
                + Options.credential,
            example: "credential add passkey --label drawer"
        ) { try await $0.credential.add() },
        Command(
            "credential remove", ["ID"], summary: "Remove a credential, and change the key.",
            options: Options.credential,
            example: "credential remove 3f9a1c20b7d4"
        ) { try await $0.credential.remove() },
        Command(
            "credential test", summary: "Check that a credential would open the vault on a new device.",
            options: Options.credential,
            example: "credential test --passkey"
        ) { try await $0.credential.test() },
        Command(
            "credential sheet", ["FILE"], summary: "Make a page to print, with what a recovery needs.",
            example: "credential sheet sheet.html"
        ) { try await $0.sheet.run() },
        Command(
            "credential export", ["ID"], summary: "Print a credential's wrapped key as it is stored.",
            example: "credential export 3f9a1c20b7d4"
        ) { try await $0.credential.export() },
        Command(
            "password change", summary: "Replace a password, using it or any other credential.",
            options: [Options.replace] + newPassword + Options.credential,
            example: "password change --recovery-code-file code.txt"
        ) { try await $0.credential.changePassword() },
        Command("device list", summary: "List the vault's devices.", example: "device list") {
            try await $0.device.list()
        },
        Command(
            "device add", summary: "Show a link and a QR code by which a new device joins, with no password.",
            options: AddDeviceCommand.options + Options.credential, example: "device add --read-only"
        ) { try await $0.addDevice.run() },
        Command(
            "device rename", ["ID", "NAME"], summary: "Give a device another name.", options: Options.credential,
            example: "device rename laptop 'old laptop'"
        ) { try await $0.device.rename() },
        Command(
            "device revoke", ["ID"], summary: "Shut a device out, and change the key.", options: Options.credential,
            example: "device revoke 81c05e7f22aa"
        ) { try await $0.device.revoke() },
        Command(
            "key rotate", summary: "Change the key that protects new edits.", options: Options.credential,
            example: "key rotate"
        ) { try await $0.device.rotateKey() },
        Command(
            "logout", summary: "Leave the vault, and delete this device's state and keys.", options: [Options.force],
            example: "logout"
        ) { try await $0.logout.run() },
        Command(
            "account delete", summary: "Delete the vault from the relay, for good. Local files stay.",
            options: [PruneCommand.yes] + Options.credential, example: "account delete"
        ) { try await $0.account.delete() },
    ]

    private static let prune: Command<Action> = Command(
        "prune", summary: "Delete old history for good, everywhere. No note changes.",
        options: [PruneCommand.keepTime, Options.dryRun, PruneCommand.yes] + Options.credential,
        example: "prune --keep 90d"
    ) { try await $0.prune.run() }

    private static let storageKey: [Command<Action>] = [
        Command(
            "key rotate-storage", summary: "Change the key that protects this device's state.",
            example: "key rotate-storage"
        ) { try await $0.storageKey.rotate() },
        Command(
            "key move-store", ["K"], summary: "Move to another key store, or to a new passphrase or PIN.",
            options: [KeyStores.newPassphraseFile, KeyStores.newTPMPINFile],
            example: "key move-store tpm"
        ) { try await $0.storageKey.move() },
        Command("lock", summary: "Lock a key store that needs its user.", example: "lock") {
            try await $0.storageKey.lock()
        },
        Command(
            "unlock", summary: "Open a key store that needs its user for a time.",
            options: [StorageKeyCommands.unlockTime],
            example: "unlock --for 8h"
        ) { try await $0.storageKey.unlock() },
    ]

    private static let backup: [Command<Action>] = [
        Command(
            "backup", ["FILE"], summary: "Write the notes to one encrypted file, without the network.",
            example: "backup notes.backup"
        ) { try await $0.backup.run() },
        Command(
            "extract", ["SOURCE", "DIR"], summary: "Get plain files out of a backup, or out of a relay's.",
            options: [Options.account] + Options.credential, example: "extract notes.backup recovered"
        ) { try await $0.extract.run() },
    ]
}
