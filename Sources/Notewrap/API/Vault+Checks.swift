import NotewrapKeys
import NotewrapProtocol

/// The checks that ``create(relay:account:credential:invite:directory:keyProvider:deviceName:connection:)`` makes, for a
/// sign-up form. They need no network, and are quick enough for every keystroke.
extension Vault {
    /// Nil if the password may be set for this account. That does not show that it is a good one.
    public static func problem(withNewPassword password: String, account: String) -> PasswordProblem? {
        Password.problem(withNew: password, account: account)
    }

    /// Nil if an account may have this name, in which capitals count as small letters. The name may still be taken.
    public static func problem(withAccountName name: String) -> AccountNameProblem? {
        do {
            _ = try AccountName(checking: name)
            return nil
        } catch {
            return error
        }
    }
}
