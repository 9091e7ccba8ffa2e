import FoundationEssentials

extension PasskeyManager {
    private static let maximumCredentials: Int = 256

    /// Makes a passkey. The output comes from an assertion, and is not cached.
    package func createCredential(user: PasskeyUser, excluding excluded: [Data]) async throws -> PasskeyEvaluation {
        let request = PasskeyCreationRequest(
            profile: profile, relyingPartyName: relyingPartyName, user: user,
            excludedCredentialIDs: try Self.distinct(excluded), timeout: timeout)
        return try await ceremony { try await $0.create(request) }
    }

    /// Prompts once, and returns at least one passkey, those of `userName` first. Nothing is cached.
    ///
    /// With nothing in `allowed`, a security key answers with all that it holds for the relying party.
    package func discoverCredentials(
        userName: String?, allowing allowed: [Data], interaction: PasskeyInteraction = .interactive
    ) async throws -> [PasskeyEvaluation] {
        let request = PasskeyEvaluationRequest(
            profile: profile, relyingPartyName: relyingPartyName, userName: userName,
            allowedCredentialIDs: try Self.distinct(allowed), interaction: interaction, timeout: timeout)
        let answers = try await ceremony { try await $0.evaluate(request) }
            .filter { allowed.isEmpty || allowed.contains($0.credentialID) }
        guard !answers.isEmpty else {
            throw PasskeyError(
                refusal: .noMatchingPasskey, "None of the passkeys asked for answered. Use one that was enrolled.")
        }
        guard let wanted = userName?.lowercased() else { return answers }
        return answers.filter { $0.userName?.lowercased() == wanted }
            + answers.filter { $0.userName?.lowercased() != wanted }
    }

    func evaluateOne(of allowed: [Data], interaction: PasskeyInteraction) async throws -> PasskeyEvaluation {
        try await discoverCredentials(userName: nil, allowing: allowed, interaction: interaction)[0]
    }

    private static func distinct(_ ids: [Data]) throws -> [Data] {
        var seen: Set<Data> = []
        let distinct = ids.filter { seen.insert($0).inserted }
        guard distinct.count <= maximumCredentials else {
            throw PasskeyError(.invalidInput, "A request can name \(maximumCredentials) passkeys at most. Pass fewer.")
        }
        try distinct.forEach(PasskeyError.checkCredentialID)
        return distinct
    }

    /// Runs `body` alone and against the clock. It always waits for `body`, so no prompt outlives its ceremony.
    private func ceremony<Value: Sendable>(
        _ body: @escaping @Sendable (any PasskeyAuthenticator) async throws -> Value
    ) async throws -> Value {
        try PasskeyError.checkName(relyingPartyName, of: "A relying party's name")
        guard timeout > .zero, timeout <= .seconds(3600) else {
            throw PasskeyError(.invalidInput, "A passkey timeout must be above zero, and an hour at most.")
        }
        guard !isInCeremony.exchange(true, ordering: .acquiring) else {
            throw PasskeyError(.operationInProgress, "Another passkey request is open. Finish or cancel it first.")
        }
        defer { isInCeremony.store(false, ordering: .releasing) }
        do {
            try Task.checkCancellation()
            let value = try await withThrowingTaskGroup(of: Value?.self) { [authenticator, timeout] group in
                group.addTask { try await body(authenticator) }
                group.addTask {
                    try await Task.sleep(for: timeout)
                    return nil
                }
                defer { group.cancelAll() }
                return try await group.next() ?? nil
            }
            try Task.checkCancellation()
            guard let value else {
                throw PasskeyError(
                    .timeout, "No passkey answered in time. No record was changed; have it ready and try again.")
            }
            return value
        } catch {
            throw Task.isCancelled ? .cancelled : PasskeyError(categorising: error, during: "The passkey request")
        }
    }
}
