import Notewrap
import NotewrapCommandLine

extension Terminal {
    /// The name of an account that exists, in lower case. Enter takes the one that is suggested.
    func askForAccount(suggesting usual: String) throws -> String {
        try ask("Your account's name [\(usual)]: ") { answer in
            guard !answer.isEmpty else { return usual }
            if let problem = Vault.problem(withAccountName: answer) { throw UsageError(problem.description) }
            return answer.lowercased()
        }
    }
}
