import NotewrapCrypto
import NotewrapKeyStore
import NotewrapKeys
import NotewrapProtocol
import NotewrapSQLite
import NotewrapSupport
import NotewrapSystem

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
        /// The account has a vault already: join it.
        public static let accountExists: Code = Code(rawValue: "account_exists")
        /// The relay wants a valid invite.
        public static let inviteRequired: Code = Code(rawValue: "invite_required")
        /// The credential is wrong or was removed, or the account does not exist.
        public static let credentialRefused: Code = Code(rawValue: "credential_refused")
        /// Call again with a credential.
        public static let credentialRequired: Code = Code(rawValue: "credential_required")
        /// This device is no longer a member.
        public static let revoked: Code = Code(rawValue: "revoked")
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
        /// The account's quota is full. Changes are kept.
        public static let quotaFull: Code = Code(rawValue: "quota_full")
        /// Changes have not been sent yet, and would be lost.
        public static let unsentChanges: Code = Code(rawValue: "unsent_changes")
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
    public internal(set) var report: SyncReport?
    /// Set where the remedy depends on more than the code.
    package let cause: ConnectionFault?

    package init(_ code: Code, _ message: String, cause: ConnectionFault? = nil) {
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
    static let forked: VaultError = VaultError(
        .relayForked, "The relay's history differs from the one that this device has verified. No note was changed.")
    static let otherVault: VaultError = VaultError(
        .relayForked,
        "The relay holds a different vault under this account's name. No note was changed. Move this vault to an empty "
            + "relay, or have the operator delete that account.")
    static let keyringsDiffer: VaultError = VaultError(
        .credentialRequired, "The two histories have different devices or credentials, so repair needs a credential.")
    static let strangerToRelay: VaultError = VaultError(
        .credentialRefused,
        "This credential does not count in the relay's history, so nothing was changed. Use one that both histories "
            + "have, or move the vault by repairing onto an empty relay.")
    static let noteTooLarge: VaultError = VaultError(
        .invalidInput, "A note has at most \(Content.sizeLimit >> 30) GiB.")

    static func relayDamaged(_ reason: String) -> VaultError {
        VaultError(.relayDamaged, "The relay's data is damaged: \(reason). No note was changed.")
    }

    package static func stateDamaged(_ reason: String) -> VaultError {
        VaultError(.stateDamaged, "This device's database is damaged: \(reason).")
    }

    static func notFound(_ path: NotePath) -> VaultError { VaultError(.notFound, "There is no note at \(path).") }

    static func occupied(_ path: NotePath, by obstacle: NotePath) -> VaultError {
        VaultError(
            .pathTaken,
            obstacle == path ? "\(path) exists already." : "\(obstacle) is a note, so \(path) cannot be inside it.")
    }

    static func credentialRefused(_ keys: MemberKeys) -> VaultError {
        VaultError(.credentialRefused, "This \(MemberKind(keys.kind)) does not open the vault.")
    }

    /// Turns the failures of the layers below into the errors that apps see.
    package static func explaining(_ error: any Error) -> any Error {
        switch error {
        case let error as Refusal: return VaultError(error)
        case let error as Unavailable: return relayDamaged(error.reason)
        case let error as ChainError: return relayDamaged(error.description)
        case let error as CredentialError: return VaultError(.invalidInput, error.description)
        case KeyStoreError.keyUnavailable(let message): return VaultError(.keyUnavailable, message)
        case KeyStoreError.newerFormat(let message): return VaultError(.newerFormat, message)
        case KeyStoreError.invalidRequest(let message): return VaultError(.invalidInput, message)
        case let error as SystemError: return VaultError(.failed, "Notewrap \(error).")
        case let error as DatabaseError:
            return error.isDamage
                ? stateDamaged(error.description)
                : VaultError(
                    .failed, "This device's database cannot be used: \(error). Check the disk and its free space.")
        case SchemaMismatch.newer:
            return VaultError(
                .newerFormat, "A newer version of Notewrap wrote this device's state. Upgrade to open it.")
        case SchemaMismatch.foreign: return stateDamaged("it is not a Notewrap database")
        case let error as FormatError: return stateDamaged(error.description)
        case let error as CryptoError: return VaultError(.failed, "A cryptographic operation failed: \(error).")
        default: return error
        }
    }

    private init(_ refusal: Refusal) {
        switch refusal.code {
        case .accountExists: self.init(.accountExists, "This account has a vault already.")
        case .inviteRequired:
            self.init(.inviteRequired, "The relay wants an invite that is unused and has not expired.")
        case .loginRefused, .uploadOnly:
            self.init(
                .relayForgot, "The relay does not know this account or this device any more. No note was changed.")
        case .upgradeRequired:
            self.init(.newerFormat, "This device and the relay differ in version. \(refusal.message)")
        case .wrongURL:
            self.init(.invalidInput, "The relay refused the address: \(refusal.message)", cause: .wrongAddress)
        case .quotaFull: self.init(.quotaFull, refusal.message)
        case .notFound, .wrongMethod:
            self.init(.relayUnreachable, "The relay has no routes at this address. Check the path in it.")
        case .unavailable, .rateLimited, .headMoved, .missingBlobs, .badToken, .badChallenge:
            self.init(.relayBusy, "The relay cannot serve now: \(refusal.message)")
        case .malformed, .invalidEntry, .tooLarge: self.init(.failed, "The relay refused a request: \(refusal.message)")
        }
    }
}
