import CFido2
import NotewrapKeys

/// A failure reported by libfido2 or by the key.
struct FidoStatus: Error {
    let code: Int32

    var explained: PasskeyError {
        switch code {
        case FIDO_ERR_PIN_NOT_SET: .noPIN
        case FIDO_ERR_UNSUPPORTED_EXTENSION: .noHMACSecret
        case FIDO_ERR_KEEPALIVE_CANCEL: .cancelled
        case FIDO_ERR_OPERATION_DENIED:
            // CanoKey says this of a missed touch, and a key with a screen of a "no".
            PasskeyError(
                .timeout,
                "The security key was not touched in time, or the request was declined on it. Try again, and touch "
                    + "it when it blinks.")
        case FIDO_ERR_PIN_AUTH_BLOCKED:
            PasskeyError(
                refusal: .pinBlocked,
                "The security key has had three wrong PINs in a row. Unplug it and plug it in again to try another.")
        case FIDO_ERR_PIN_BLOCKED:
            PasskeyError(
                refusal: .pinBlocked,
                "The security key has no PIN tries left. Use another credential: a reset erases its passkeys."
            )
        case FIDO_ERR_NO_CREDENTIALS:
            PasskeyError(
                refusal: .noMatchingPasskey,
                "This security key holds no matching passkey. Use the key that was enrolled, or another credential.")
        case FIDO_ERR_CREDENTIAL_EXCLUDED:
            PasskeyError(
                .operationFailed,
                "This security key already holds an enrolled passkey, which still works. Use another key."
            )
        case FIDO_ERR_KEY_STORE_FULL:
            PasskeyError(
                .operationFailed,
                "The security key has no room for another passkey. Delete an old one, or use another key."
            )
        case FIDO_ERR_PIN_POLICY_VIOLATION:
            PasskeyError(
                .operationFailed, "The security key wants a new PIN first. Change it with `fido2-token -C DEVICE`.")
        case FIDO_ERR_USER_ACTION_TIMEOUT, FIDO_ERR_ACTION_TIMEOUT:
            PasskeyError(.timeout, "The security key was not touched in time. Try again, and touch it when it blinks.")
        case FIDO_ERR_CHANNEL_BUSY:
            PasskeyError(.operationInProgress, "Another program is using the security key. Let it finish, then retry.")
        case FIDO_ERR_UNSUPPORTED_ALGORITHM, FIDO_ERR_UNSUPPORTED_OPTION:
            PasskeyError(.unsupported, "This security key cannot make the passkey needed (\(name)). Use another key.")
        case FIDO_ERR_RX, FIDO_ERR_TX:
            PasskeyError(.operationFailed, "The security key stopped answering. Plug it in again, and retry.")
        default: PasskeyError(.operationFailed, "The security key failed (\(name)). Plug it in again, and retry.")
        }
    }

    private var name: String { libfido2.fido_strerr(code).map { String(cString: $0) } ?? "status \(code)" }
}

func check(_ code: Int32) throws {
    guard code == FIDO_OK else { throw FidoStatus(code: code) }
}

func allocated(_ pointer: OpaquePointer?) throws -> OpaquePointer {
    guard let pointer else { throw FidoStatus(code: FIDO_ERR_INTERNAL) }
    return pointer
}
