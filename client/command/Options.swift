import NotewrapCommandLine

enum Options {
    static let home: Option = Option(
        "home", "DIR", summary: "A state directory to use in place of the device's vaults. Default: $NOTEWRAP_HOME.")
    static let vault: Option = Option(
        "vault", "NAME",
        summary: "Which of this device's vaults. Default: the one whose folder you are in, else 'default'.")
    static let json: Option = Option("json", summary: "Print one JSON value on standard output.")

    static let relay: Option = Option("relay", "URL", summary: "The relay's address.")
    static let account: Option = Option("account", "NAME", summary: "The account's name on the relay.")
    static let invite: Option = Option("invite", "CODE", summary: "A sign-up code from the relay's operator.")
    static let folder: Option = Option("folder", "DIR", summary: "Mirror the notes to this plain folder.")
    static let deviceName: Option = Option(
        "device-name", "NAME", summary: "What to call this device. Default: its host name.")
    static let allowHTTP: Option = Option("allow-http", summary: "Allow plain http:// to another machine.")
    static let caFile: Option = Option("ca-file", "FILE", summary: "Also trust the PEM certificates in this file.")
    static let relayKey: Option = Option(
        "relay-key", "FINGERPRINT", summary: "Trust only this TLS key of the relay's. 'none' goes back to authorities.")
    static let linkFile: Option = Option(
        "link-file", "FILE", summary: "Read an invitation, or for join a pairing link, from a file or from -.")
    static let expect: Option = Option(
        "expect", "FINGERPRINT", summary: "Join only if the log has this entry, from another device's status.")
    static let readOnly: Option = Option("read-only", summary: "Get every change on this device, and send none.")
    static let exclude: Option = Option(
        "exclude", "PATTERN", summary: "Keep these notes out of this device's folder. May be repeated.",
        isRepeatable: true)
    static let replaceState: Option = Option(
        "replace-state", summary: "Set the state directory aside, and start a new one.")

    static let passwordFile: Option = Option(
        "password-file", "FILE", summary: "Read the password from a file, or from - for standard input.")
    static let kdf: Option = Option(
        "kdf", "KDF", summary: "How the password is hashed: argon2id (the default) or pbkdf2.")
    static let recoveryCodeFile: Option = Option(
        "recovery-code-file", "FILE", summary: "Read a recovery code from a file.")
    static let passkey: Option = Option("passkey", summary: "Use a passkey on a security key.")
    static let passkeyDevice: Option = Option(
        "passkey-device", "PATH", summary: "The security key's hidraw node or socket.")
    static let pinFile: Option = Option("pin-file", "FILE", summary: "Read the security key's PIN from a file.")
    static let browserPasskey: Option = Option("browser-passkey", summary: "Use a passkey through the browser.")
    static let passkeySite: Option = Option(
        "passkey-site", "HOST", summary: "Use a passkey of the web client on this site.")
    /// The security key's device and PIN are options of every command, since the key store may need them too.
    static let credential: [Option] = [passwordFile, kdf, recoveryCodeFile, passkey, browserPasskey, passkeySite]

    static let newPasswordFile: Option = Option(
        "new-password-file", "FILE", summary: "Read the new password from a file.")
    static let newKDF: Option = Option(
        "new-kdf", "KDF", summary: "How the new password is hashed, if not as --kdf says.")
    static let newPasskeyDevice: Option = Option(
        "new-passkey-device", "PATH", summary: "The security key for the new passkey.")
    static let newPasskeySite: Option = Option(
        "new-passkey-site", "HOST", summary: "The new passkey's site, or 'none', if not as --passkey-site says.")
    static let newPINFile: Option = Option("new-pin-file", "FILE", summary: "Read that key's PIN from a file.")
    static let label: Option = Option("label", "TEXT", summary: "What to call the new credential.")
    static let replace: Option = Option("replace", "ID", summary: "The password to replace, if there are several.")
    static let force: Option = Option("force", summary: "Go ahead although changes are unsent or the relay is away.")

    static let watch: Option = Option("watch", summary: "Keep syncing until stopped.")
    static let dryRun: Option = Option("dry-run", summary: "Say what would happen, and change nothing.")
    static let allowDeletes: Option = Option(
        "allow-deletes", summary: "Go ahead although many notes would be deleted or wiped.")
    static let allowUnignored: Option = Option(
        "allow-unignored", summary: "Accept, on this device, ignore rules that were loosened elsewhere.")
    static let revision: Option = Option("revision", "R", summary: "A revision of the vault, as history shows it.")
    static let parent: Option = Option(
        "parent", "N", summary: "The Nth text that the revision's writer had before merging it.")
    static let basedOn: Option = Option(
        "based-on", "BASE", summary: "Merge with what has changed since cat or put gave this base.")
    static let device: Option = Option("device", "ID", summary: "Only this device's changes.")
    static let all: Option = Option("all", summary: "The whole vault.")
    static let keep: Option = Option(
        "keep", "note|copy|both",
        summary: "Whose text the note ends up with. With both, the copy gets an ordinary name.")
    static let matchCase: Option = Option("match-case", summary: "Tell capitals from small letters.")
    static let recursive: Option = Option("recursive", summary: "Delete a folder with all that is in it.")
}
