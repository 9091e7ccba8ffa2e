import NotewrapCrypto
import NotewrapKeyStore
import NotewrapKeys
import NotewrapProtocol
import NotewrapSQLite
import NotewrapSupport
import NotewrapSystem

extension VaultError {
    /// Turns the failures of the layers below into the errors that apps see.
    package static func explaining(_ error: any Error) -> any Error {
        switch error {
        case let error as Refusal: return VaultError(error)
        case let error as Unavailable: return relayDamaged(error.reason)
        case let error as ChainError: return relayDamaged(error.description)
        case let error as CredentialError: return VaultError(.invalidInput, error.description)
        case let error as AccountNameProblem: return VaultError(.invalidInput, error.description)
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
            self.init(
                .newerFormat,
                "The relay is older than this device, and must be upgraded: tell its operator. "
                    + "Changes are kept on this device until then.")
        case .wrongURL:
            self.init(.invalidInput, "The relay refused the address: \(refusal.message)", cause: .wrongAddress)
        case .readOnly: self = .readOnly
        case .quotaFull: self.init(.quotaFull, refusal.message)
        case .notFound, .wrongMethod:
            self.init(.relayUnreachable, "The relay has no routes at this address. Check the path in it.")
        case .unavailable, .rateLimited, .headMoved, .missingBlobs, .badToken, .badChallenge:
            self.init(.relayBusy, "The relay cannot serve now: \(refusal.message)")
        case .malformed, .invalidEntry, .tooLarge, .fromWebPage:
            self.init(.failed, "The relay refused a request: \(refusal.message)")
        }
    }
}
