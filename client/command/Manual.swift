import NotewrapCommandLine

extension Commands {
    /// What the manual page has beside the commands.
    @Sendable static func manualSections() -> [ManualSection] {
        [
            ManualSection(
                "Exit status",
                [
                    ("0", "Done. Conflict copies and skipped symlinks are not failures."),
                    ("1", "Another failure, such as files that could not be synced, or a failed status --check."),
                    ("2", "Wrong usage or invalid input."),
                    ("3", "Credential or invite refused, device revoked, or storage key unavailable."),
                    ("4", "The relay's data is damaged, forked or gone. No note was changed."),
                    ("5", "Stopped for a decision: many notes would be deleted, or the folder is missing."),
                    ("6", "The relay is unreachable or busy. Changes are kept."),
                    ("7", "The account's quota is full. Changes are kept, and downloads go on."),
                ]),
            ManualSection(
                "Environment",
                [
                    ("NOTEWRAP_HOME", "A state directory, as --home gives one. It comes before --vault."),
                    ("NOTEWRAP_PASSKEY_DEVICE", "The security key to use when no option names one."),
                    ("VISUAL, EDITOR", "The shell command that edit runs."),
                    ("XDG_RUNTIME_DIR", "Where edit keeps its temporary file. The default is /dev/shm."),
                    ("NO_COLOR", "Turns colour off, unless it is empty."),
                ]),
            ManualSection(
                "Files",
                [
                    ("~/.local/share/notewrap", "The default vault's state. $XDG_DATA_HOME moves it."),
                    ("~/.local/share/notewrap-vaults", "The state of each vault that --vault names."),
                    (".notewrapignore", "In the folder: what not to sync, in the syntax of gitignore(5)."),
                    ("notewrap.service", "A user unit for sync --all --watch: systemctl --user enable --now notewrap"),
                ]),
            ManualSection("See also", [("notewrap-relay(1)", "The relay that the devices sync through.")]),
        ]
    }
}
