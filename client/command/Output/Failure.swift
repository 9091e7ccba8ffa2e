import Notewrap
import NotewrapCommandLine
import NotewrapFolder
import NotewrapKeys
import NotewrapSupport

/// An error as the command reports it: a stable code, an exit status, what happened and what to do next.
struct Failure: Error {
    var code: String
    var status: Int32
    var message: String
    var advice: [String] = []
    /// What `--json` prints beside `error`.
    var fields: [JSON.Field] = []
    /// What a sync had done before it failed.
    var report: SyncReport?
    /// Set by a caller that printed `json` itself, because it had to know whether the output took it.
    var hasPrintedJSON: Bool = false

    var json: JSON {
        let error: JSON = ["code": .string(code), "message": .string(([message] + advice).joined(separator: "\n"))]
        return .object(fields + [JSON.Field("error", error)])
    }

    init(code: String, status: Int32, message: String) {
        self.code = code
        self.status = status
        self.message = message
    }

    init(_ error: any Error) {
        switch VaultError.explaining(error) {
        case let failure as Failure: self = failure
        case let error as UsageError: self.init(code: "usage", status: 2, message: error.description)
        case let refusal as PathRefusal: self.init(refusal.explained)
        case let error as PasskeyError: self.init(passkey: error)
        case let error as VaultError:
            self.init(code: error.code.rawValue, status: Self.status(of: error.code), message: error.message)
            // Their messages have the advice. With lost attachments, a move to an empty relay would lose more.
            if error.cause != .lostAttachments, error.cause != .spentInvite {
                advice = Self.advice(for: error.cause) + Self.advice(for: error.code)
            }
            report = error.report
        case is CancellationError: self.init(code: "cancelled", status: 1, message: "Interrupted. Nothing was lost.")
        case let error: self.init(code: "failed", status: 1, message: "\(error)".printable)
        }
    }

    private init(passkey error: PasskeyError) {
        if let cause = error.underlyingError, cause is UsageError || cause is Failure {
            self.init(cause)
        } else if error.refusal != nil {
            self.init(code: VaultError.Code.credentialRefused.rawValue, status: 3, message: error.message)
        } else {
            let codes: [PasskeyError.Category: String] = [
                .unsupported: "passkey_unsupported", .cancelled: "cancelled", .timeout: "passkey_timeout",
                .invalidInput: "invalid_input",
            ]
            self.init(
                code: codes[error.category] ?? "passkey_failed", status: error.category == .invalidInput ? 2 : 1,
                message: error.message)
        }
    }

    private static func status(of code: VaultError.Code) -> Int32 {
        switch code {
        case .invalidInput, .pathTaken, .insecureRelay, .notFound, .noVault, .occupied, .accountExists,
            .credentialRequired, .reloadNeeded, .notConnected:
            2
        case .credentialRefused, .revoked, .readOnly, .keyUnavailable, .inviteRequired, .pairingFailed: 3
        case .relayDamaged, .relayForked, .relayForgot: 4
        case .massDeletion, .folderMissing: 5
        case .relayUnreachable, .relayBusy, .proxyRefused, .relayKeyChanged: 6
        case .quotaFull: 7
        default: 1
        }
    }

    static func advice(for cause: FailureCause?) -> [String] {
        switch cause {
        case .untrustedCertificate:
            [
                "If the relay has a key of its own, ask its operator, and give --relay-key FINGERPRINT.",
                "If it has an authority of its own, give --ca-file FILE. init, join and repair take both.",
            ]
        case .handshakeFailed: ["The relay may speak plain HTTP. If so, start its address with http://"]
        case .emptyReply: ["If the relay has turned TLS on: notewrap repair --relay https://…"]
        case .wrongAddress: ["Use that address. On a device that has joined already: notewrap repair --relay URL"]
        case .lostAttachments, .spentInvite, nil: []
        }
    }

    private static func advice(for code: VaultError.Code) -> [String] {
        switch code {
        case .noVault: ["To create one:  notewrap init", "To join one:    notewrap join"]
        case .notConnected: ["Do that in the app that made this vault."]
        case .occupied:
            ["For another vault beside it, give a new --vault NAME or --home DIR. To leave it: notewrap logout"]
        case .accountExists: ["If it is yours, add this device to it: notewrap join"]
        case .inviteRequired:
            [
                "Its operator makes one with 'notewrap-relay invite'. Give --invite CODE or --link-file FILE."
            ]
        case .pairingFailed: ["For a new link, on a device that is in the vault: notewrap device add"]
        case .insecureRelay: ["On a network that you trust, such as a VPN, add --allow-http."]
        case .revoked: ["To come back with a credential: notewrap join --replace-state"]
        case .readOnly: ["To let this one write, with a credential: notewrap join --replace-state"]
        case .keyUnavailable: ["Only if the key is lost for good: notewrap join --replace-state"]
        case .stateDamaged: ["To start again from the relay, keeping the folder's edits: notewrap join --replace-state"]
        case .relayForked: ["To merge the two histories, or move to another relay: notewrap repair"]
        case .relayForgot:
            [
                "To fill it again from this device: notewrap repair",
                "If the account was deleted on purpose, to leave it: notewrap logout --force",
            ]
        case .relayDamaged:
            [
                "A device that has what is missing can put it back: notewrap repair",
                "Otherwise tell the relay's operator, or move to an empty relay: notewrap repair --relay URL",
            ]
        case .quotaFull: ["To make room by deleting old history: notewrap prune --keep 30d"]
        case .massDeletion:
            [
                "To get them all back:       notewrap restore --all",
                "To do the same everywhere:  notewrap sync --allow-deletes",
            ]
        case .folderMissing:
            [
                "If its disk is not mounted, mount it. Otherwise say where the notes belong: notewrap folder set DIR",
                "To go on without a folder: notewrap folder detach",
            ]
        case .relayUnreachable, .relayBusy, .proxyRefused: ["Any changes are kept for the next sync."]
        case .relayKeyChanged:
            [
                "Only if its operator confirms the new key: notewrap repair --relay-key FINGERPRINT",
                "If an authority vouches for the relay now, give --relay-key none. init and join take the same option.",
            ]
        case .unsentChanges: ["To send them: notewrap sync", "To lose them: notewrap logout --force"]
        default: []
        }
    }
}
