import Notewrap

extension Console {
    /// On a terminal, tries up to three times, so that one slip does not cost all the other answers. What an authenticator
    /// refuses, such as a PIN, is never tried again.
    ///
    /// - Parameter body: Gets the terminal from the second try on.
    func retrying<Value>(
        _ code: VaultError.Code, if isAllowed: Bool, _ body: (Terminal?) async throws -> Value
    ) async throws -> Value {
        var terminal: Terminal?
        for _ in 0..<2 where isAllowed {
            do {
                return try await body(terminal)
            } catch  where Failure(error).code == code.rawValue && !(error is PasskeyError) {
                terminal = Terminal()
                guard terminal != nil else { throw error }
                tell(Failure(error).message)
            }
        }
        return try await body(terminal)
    }
}
