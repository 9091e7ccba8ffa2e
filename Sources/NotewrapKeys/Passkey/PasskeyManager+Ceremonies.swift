import FoundationEssentials

extension PasskeyManager {
    private static let maximumCredentials: Int = 256
    private static let noneAnswered: PasskeyError = PasskeyError(
        refusal: .noMatchingPasskey, "None of the passkeys asked for answered. Use one that was enrolled.")

    /// Makes a passkey. The output comes from an assertion, and is not cached.
    package func createCredential(user: PasskeyUser, excluding excluded: [Data]) async throws -> PasskeyEvaluation {
        let request = PasskeyCreationRequest(
            profile: profile, relyingPartyName: relyingPartyName, user: user,
            excludedCredentialIDs: try Self.distinct(excluded), timeout: timeout)
        return try await ceremony { try await $0.create(request) }
    }

    /// Offers the passkeys to `isWanted`, those of `userName` first, and returns the one that it takes. If it takes
    /// none, all are returned. Nothing is cached.
    ///
    /// With nothing in `allowed`, a security key answers with all that it holds for the relying party. That is one
    /// prompt. Only if none of the user's is taken, each of them whose output was unsure costs another.
    package func discoverCredentials(
        userName: String?, allowing allowed: [Data],
        until isWanted: (PasskeyEvaluation) async throws -> Bool = { _ in false }
    ) async throws -> [PasskeyEvaluation] {
        let listing = try await list(userName: userName, allowing: allowed, interaction: .interactive)
        let own = listing.entries.filter { $0.mayBelong(to: userName) }
        var answers = own.map(\.answer)
        for case let answer? in answers where try await isWanted(answer) { return [answer] }
        for (place, entry) in own.enumerated() where !entry.isSure {
            let answer = try await ceremony { _ in try await listing.askAgain(entry.credentialID) }
            guard let answer, answer.output != entry.answer?.output else { continue }
            if try await isWanted(answer) { return [answer] }
            answers[place] = answer
        }
        let others = listing.entries.filter { !$0.mayBelong(to: userName) }.compactMap(\.answer)
        for answer in others where try await isWanted(answer) { return [answer] }
        return answers.compactMap(\.self) + others
    }

    /// The user names of the authenticator's passkeys. Empty if it cannot list them.
    package func userNames() async throws -> [String] {
        guard let lister = authenticator as? any NamingAuthenticator else { return [] }
        let names = try await ceremony { [profile, timeout] _ in
            try await lister.userNames(for: profile, timeout: timeout)
        }
        return Array(names.prefix(Self.maximumCredentials))
    }

    /// The output is sure, so a key may be wrapped under it.
    func evaluateOne(of allowed: [Data], interaction: PasskeyInteraction) async throws -> PasskeyEvaluation {
        let listing = try await list(userName: nil, allowing: allowed, interaction: interaction)
        for entry in listing.entries {
            if entry.isSure, let answer = entry.answer { return answer }
            if let answer = try await ceremony({ _ in try await listing.sureAnswer(of: entry) }) { return answer }
        }
        throw Self.noneAnswered
    }

    /// Prompts once, and lists at least one passkey.
    private func list(userName: String?, allowing allowed: [Data], interaction: PasskeyInteraction) async throws
        -> PasskeyListing
    {
        let request = PasskeyEvaluationRequest(
            profile: profile, relyingPartyName: relyingPartyName, userName: userName,
            allowedCredentialIDs: try Self.distinct(allowed), interaction: interaction, timeout: timeout)
        let listing = try await ceremony { try await $0.listing(for: request) }
        let entries = listing.entries.filter { allowed.isEmpty || allowed.contains($0.credentialID) }
        guard !entries.isEmpty else { throw Self.noneAnswered }
        return PasskeyListing(entries: Array(entries.prefix(Self.maximumCredentials)), askAgain: listing.askAgain)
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
