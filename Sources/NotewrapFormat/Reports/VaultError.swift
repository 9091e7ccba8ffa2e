import NotewrapSupport

/// Why an operation on a vault failed. Branch on ``code``, and show ``message``.
public struct VaultError: Error, Sendable, Equatable, CustomStringConvertible {
    /// A stable name for a kind of failure. Later versions may add more.
    public struct Code: RawRepresentable, Hashable, Sendable {
        public let rawValue: String

        public init(rawValue: String) { self.rawValue = rawValue }

        /// A failure of no other kind, such as a full disk.
        public static let failed: Code = Code(rawValue: "failed")
        /// A path, name, address or secret that cannot be used as it is.
        public static let invalidInput: Code = Code(rawValue: "invalid_input")
        /// The address is plain HTTP, and that was not allowed.
        public static let insecureRelay: Code = Code(rawValue: "insecure_relay")
        /// No such note, revision or member.
        public static let notFound: Code = Code(rawValue: "not_found")
        /// A note or a folder has that path already.
        public static let pathTaken: Code = Code(rawValue: "path_taken")
        /// The state directory holds no vault.
        public static let noVault: Code = Code(rawValue: "no_vault")
        /// The state directory holds a vault already.
        public static let occupied: Code = Code(rawValue: "occupied")
        /// The vault is local. Create an account for it, or join one.
        public static let notConnected: Code = Code(rawValue: "not_connected")
        /// The vault has an account already.
        public static let alreadyConnected: Code = Code(rawValue: "already_connected")
        /// The account has a vault already: join it.
        public static let accountExists: Code = Code(rawValue: "account_exists")
        /// The relay wants a valid invite.
        public static let inviteRequired: Code = Code(rawValue: "invite_required")
        /// The credential is wrong or was removed, or the account does not exist.
        public static let credentialRefused: Code = Code(rawValue: "credential_refused")
        /// A pairing link is used, has run out or was answered twice, or the other device refused. Make a new link.
        public static let pairingFailed: Code = Code(rawValue: "pairing_failed")
        /// Call again with a credential.
        public static let credentialRequired: Code = Code(rawValue: "credential_required")
        /// This device is no longer a member.
        public static let revoked: Code = Code(rawValue: "revoked")
        /// This device joined as read-only, so it cannot change the vault's notes or history.
        public static let readOnly: Code = Code(rawValue: "read_only")
        /// The storage key is locked away, damaged or gone.
        public static let keyUnavailable: Code = Code(rawValue: "locked")
        /// The relay sent something that does not verify.
        public static let relayDamaged: Code = Code(rawValue: "relay_damaged")
        /// The relay's history contradicts what this device has verified.
        public static let relayForked: Code = Code(rawValue: "relay_forked")
        /// The relay no longer knows the account or this device.
        public static let relayForgot: Code = Code(rawValue: "relay_forgot")
        /// So many files are missing from the folder that deleting them needs consent.
        public static let massDeletion: Code = Code(rawValue: "mass_deletion")
        /// The folder, or its marker, is gone.
        public static let folderMissing: Code = Code(rawValue: "folder_missing")
        /// No relay answered. Changes are kept.
        public static let relayUnreachable: Code = Code(rawValue: "unreachable")
        /// The relay answered, but cannot serve now. Changes are kept.
        public static let relayBusy: Code = Code(rawValue: "busy")
        /// A proxy in front of the relay wants another authorisation. This device is still a member, and changes are kept.
        public static let proxyRefused: Code = Code(rawValue: "proxy_refused")
        /// The relay shows another TLS key than the pinned one. Nothing was sent, and changes are kept. If its operator
        /// confirms the new key, pin that with `repair`.
        public static let relayKeyChanged: Code = Code(rawValue: "relay_key_changed")
        /// The account's quota is full. Changes are kept.
        public static let quotaFull: Code = Code(rawValue: "quota_full")
        /// Changes have not been sent yet, and would be lost.
        public static let unsentChanges: Code = Code(rawValue: "unsent_changes")
        /// A revision or a cursor is another vault's, or too old to use. Nothing was written: read the notes again.
        public static let reloadNeeded: Code = Code(rawValue: "reload_needed")
        /// The device that wrote this version of a note stored wrong bytes for it. Restore or write another.
        public static let noteDamaged: Code = Code(rawValue: "note_damaged")
        /// This device's database is damaged.
        public static let stateDamaged: Code = Code(rawValue: "state_damaged")
        /// A newer version of Notewrap wrote the state, key file, marker, backup or log, which was left untouched; or the
        /// relay and this device need the same version.
        public static let newerFormat: Code = Code(rawValue: "newer_format")
    }

    /// The kind of failure.
    public let code: Code
    /// The cause, in words. It holds no secret, and is safe to print.
    public let message: String
    /// What a sync had done for good before it failed. Notes may have arrived although none could be sent.
    public package(set) var report: SyncReport?
    /// Set where the remedy depends on more than the code.
    package let cause: FailureCause?

    /// Makes one up, for a preview or a test.
    public init(_ code: Code, _ message: String, report: SyncReport? = nil) {
        self.init(code, message, cause: nil)
        self.report = report
    }

    package init(_ code: Code, _ message: String, cause: FailureCause?) {
        self.code = code
        self.message = message
        self.cause = cause
    }

    /// Compares the codes and the messages.
    public static func == (left: VaultError, right: VaultError) -> Bool {
        (left.code, left.message) == (right.code, right.message)
    }

    public var description: String { message }
}

extension VaultError {
    package static let revoked: VaultError = VaultError(
        .revoked,
        "This device has been removed from the vault. The notes that it has stay readable, but it cannot sync.")
    package static let readOnly: VaultError = VaultError(
        .readOnly, "This device is read-only, so nothing was changed. Do that on a device that may write.")
    package static let cannotRefill: VaultError = VaultError(
        .relayForked,
        "The relay has lost entries, and a read-only device cannot send them again. No note was changed. Sync a device "
            + "that may write, or repair here with a credential.")
    package static let keyStoreLocked: VaultError = VaultError(
        .keyUnavailable, "The key store is locked. Syncing waits until it is unlocked.")
    package static let notConnected: VaultError = VaultError(
        .notConnected,
        "This vault is only on this device, and has no relay or credentials yet. Create an account for it, or join one."
    )
    package static let alreadyConnected: VaultError = VaultError(
        .alreadyConnected, "This vault has an account already. To move it to another relay, repair it there.")
    package static let forked: VaultError = VaultError(
        .relayForked, "The relay's history differs from the one that this device has verified. No note was changed.")
    package static let otherVault: VaultError = VaultError(
        .relayForked,
        "The relay holds a different vault under this account's name. No note was changed. Move this vault to an empty "
            + "relay, or have the operator delete that account.")
    package static let keyringsDiffer: VaultError = VaultError(
        .credentialRequired, "The two histories have different devices or credentials, so repair needs a credential.")
    package static let strangerToRelay: VaultError = VaultError(
        .credentialRefused,
        "This credential does not count in the relay's history, so nothing was changed. Use one that both histories "
            + "have, or move the vault by repairing onto an empty relay.")
    package static let noteTooLarge: VaultError = VaultError(
        .invalidInput, "A note has at most \(Content.sizeLimit >> 30) GiB.")

    package static func relayDamaged(_ reason: String) -> VaultError {
        VaultError(.relayDamaged, "The relay's data is damaged: \(reason). No note was changed.")
    }

    package static func stateDamaged(_ reason: String) -> VaultError {
        VaultError(.stateDamaged, "This device's database is damaged: \(reason).")
    }

    package static func notFound(_ path: NotePath) -> VaultError {
        VaultError(.notFound, "There is no note at \(path).")
    }

    package static func occupied(_ path: NotePath, by obstacle: NotePath) -> VaultError {
        VaultError(
            .pathTaken,
            obstacle == path ? "\(path) exists already." : "\(obstacle) is a note, so \(path) cannot be inside it.")
    }

    package static func credentialRefused(_ keys: MemberKeys) -> VaultError {
        VaultError(.credentialRefused, "This \(MemberKind(keys)) does not open the vault.")
    }
}
