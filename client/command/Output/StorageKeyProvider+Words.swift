import NotewrapKeyStore

extension StorageKeyProvider {
    /// Such as `tpm (protected by hardware)`.
    var summary: String { "\(name) (\(protection.words))" }
}

extension KeyProtection {
    fileprivate var words: String {
        switch self {
        case .hardware: "protected by hardware"
        case .loginKeyring: "protected by the login keyring"
        case .userSecret: "protected by a secret that you present"
        case .appKey: "protected by an app's own key"
        case .none: "unprotected: whoever copies the state directory can read the notes"
        }
    }
}
