import NotewrapCommandLine

/// One run's arguments and output. It makes each command with what that uses, and no command sees it.
struct Context: Sendable {
    let arguments: Arguments
    let console: Console

    var create: InitCommand { InitCommand(given: arguments, console: console) }
    var join: JoinCommand { JoinCommand(given: arguments, console: console) }
    var notes: NoteCommands { NoteCommands(arguments: arguments, console: console, opener: opener) }
    var search: SearchCommand { SearchCommand(arguments: arguments, console: console, opener: opener) }
    var changes: ChangesCommand { ChangesCommand(arguments: arguments, console: console, opener: opener) }
    var edit: EditCommand { EditCommand(arguments: arguments, console: console, opener: opener) }
    var history: HistoryCommands { HistoryCommands(arguments: arguments, console: console, opener: opener) }
    var conflicts: ConflictCommands { ConflictCommands(arguments: arguments, console: console, opener: opener) }
    var sync: SyncCommand { SyncCommand(arguments: arguments, console: console, opener: opener) }
    var status: StatusCommand { StatusCommand(arguments: arguments, console: console, opener: opener) }
    var statusOfAll: StatusAllCommand { StatusAllCommand(arguments: arguments, console: console) }
    var vaultList: VaultListCommand { VaultListCommand(arguments: arguments, console: console) }
    var folder: FolderCommands { FolderCommands(arguments: arguments, console: console, opener: opener) }
    var exclusions: ExclusionCommands { ExclusionCommands(arguments: arguments, console: console, opener: opener) }
    var verify: VerifyCommand { VerifyCommand(console: console, opener: opener) }
    var repair: RepairCommand {
        RepairCommand(given: arguments, console: console, opener: opener, credentials: credentials)
    }
    var prune: PruneCommand {
        PruneCommand(arguments: arguments, console: console, opener: opener, credentials: credentials)
    }
    var credential: CredentialCommands {
        CredentialCommands(arguments: arguments, console: console, opener: opener, credentials: credentials)
    }
    var sheet: SheetCommand { SheetCommand(arguments: arguments, console: console, opener: opener) }
    var device: DeviceCommands {
        DeviceCommands(arguments: arguments, console: console, opener: opener, credentials: credentials)
    }
    var addDevice: AddDeviceCommand {
        AddDeviceCommand(arguments: arguments, console: console, opener: opener, credentials: credentials)
    }
    var account: AccountCommands {
        AccountCommands(arguments: arguments, console: console, opener: opener, credentials: credentials)
    }
    var storageKey: StorageKeyCommands { StorageKeyCommands(arguments: arguments, console: console, opener: opener) }
    var logout: LogoutCommand { LogoutCommand(arguments: arguments, console: console, opener: opener) }
    var backup: BackupCommand { BackupCommand(arguments: arguments, console: console, opener: opener) }
    var extract: ExtractCommand { ExtractCommand(arguments: arguments, console: console, credentials: credentials) }

    private var opener: VaultOpener { VaultOpener(arguments: arguments, console: console) }
    private var credentials: CredentialSource { CredentialSource(arguments: arguments, console: console) }
}
