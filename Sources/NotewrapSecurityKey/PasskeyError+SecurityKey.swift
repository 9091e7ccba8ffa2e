import Glibc
import NotewrapKeys
import NotewrapSupport

extension PasskeyError {
    static let noKeyAttached: PasskeyError = PasskeyError(
        .unsupported, "No security key is plugged in. Plug one in and try again.")

    static let noPIN: PasskeyError = PasskeyError(
        .unsupported,
        "This security key has no PIN, so whoever found it could use it. Set one with `fido2-token -S DEVICE` or in "
            + "a browser's security key settings, then try again.")

    static let noHMACSecret: PasskeyError = PasskeyError(
        .unsupported,
        "This security key lacks the hmac-secret extension, so it cannot protect a key. Use a FIDO2 key that has it "
            + "(`fido2-token -I DEVICE` lists the extensions), or another kind of credential.")

    static let notDiscoverable: PasskeyError = PasskeyError(
        .unsupported, "This security key cannot store passkeys (discoverable credentials). Use a FIDO2 key that can.")

    static let noOutput: PasskeyError = PasskeyError(
        .unsupported, "The security key gave no hmac-secret output for the passkey. Use another key or credential.")

    static let unverifiedAnswer: PasskeyError = PasskeyError(
        .unsupported,
        "The security key answered without verifying you, which gives another secret. Use another key or credential.")

    static let impossiblePIN: PasskeyError = PasskeyError(
        .invalidInput, "A security key's PIN has 4 to 63 bytes and no NUL. This one was not sent, so it cost no try.")

    static let userNotRecognised: PasskeyError = PasskeyError(
        refusal: .userNotVerified, "The security key did not recognise you. Try again, or use another credential.")

    static func wrongPIN(triesLeft: Int?, remark: String?) -> PasskeyError {
        let tries = triesLeft.map { $0 == 1 ? "1 try is left" : "\($0) tries are left" } ?? "Few tries are allowed"
        return PasskeyError(
            refusal: .wrongPIN(triesLeft: triesLeft),
            "The PIN is wrong. \(tries) before the security key locks its passkeys for good, so check it first."
                + (remark.map { " " + $0 } ?? ""))
    }

    package static func unreadableKey(at path: String, code: Int32) -> PasskeyError {
        // systemd already grants access to the user at the seat, so whoever sees this needs a group.
        let remedy =
            code == EACCES || code == EPERM
            ? "Add the udev rule "
                + #"SUBSYSTEM=="hidraw", ENV{ID_SECURITY_TOKEN}=="1", GROUP="plugdev", MODE="0660" "#
                + "to /etc/udev/rules.d/70-security-keys.rules, join that group, and plug the key in again."
            : "Check the path, and that the key is plugged in and passed through to any container."
        let reason = String(cString: strerror(code))
        return PasskeyError(.unsupported, "Cannot open the security key at \(path.printable): \(reason). \(remedy)")
    }

    static func notAKey(at path: String) -> PasskeyError {
        PasskeyError(
            .invalidInput,
            "\(path.printable) is not a security key. Name a FIDO hidraw node, or a Unix socket whose path has at most "
                + "\(SocketTransport.maximumPathSize) bytes.")
    }

    static func notAnswering(at path: String) -> PasskeyError {
        PasskeyError(
            .operationFailed,
            "The security key at \(path.printable) does not answer. Close other programs that use it, plug it in "
                + "again, and retry.")
    }
}
