import NotewrapKeys

/// Passkeys on a phone or in a password manager, reached through a page that this process serves on localhost.
///
/// The profile's relying party must be `localhost`. Any other page on localhost can ask for the same passkeys, and
/// gets their output if the user approves.
public struct BrowserAuthenticator: PasskeyAuthenticator {
    /// Shows the page at an address. It runs beside the ceremony, and is cancelled when that ends.
    public typealias Opener = @Sendable (_ address: String) async -> Void

    private let account: String?
    private let purpose: String?
    private let open: Opener?
    private let announce: @Sendable (String) -> Void

    /// The address holds the ceremony's token: keep it out of logs and of other programs' arguments.
    ///
    /// - Parameters:
    ///   - account: The account that the page names, where a request names none.
    ///   - purpose: A sentence for the page that says what the passkey is wanted for.
    ///   - open: By default, runs `xdg-open`.
    ///   - announce: Gets the address first, to show it in case no browser opens.
    public init(
        account: String? = nil, purpose: String? = nil, open: Opener? = nil,
        announce: @escaping @Sendable (_ address: String) -> Void
    ) {
        self.account = account
        self.purpose = purpose
        self.open = open
        self.announce = announce
    }

    /// Never `supported`: only the browser knows, and asking it would open a page.
    public func capability(for profile: PasskeyProfile) async -> PasskeyCapability {
        profile.relyingPartyID == CeremonyServer.host ? .unknown : .unsupported
    }

    public func create(_ request: PasskeyCreationRequest) async throws -> PasskeyEvaluation {
        try await run(PageRequest(request, purpose: purpose), profile: request.profile)
    }

    /// The user picks one passkey in the browser, so there is one answer.
    public func evaluate(_ request: PasskeyEvaluationRequest) async throws -> [PasskeyEvaluation] {
        guard request.interaction == .interactive else {
            throw PasskeyError(.unsupported, "A browser's passkeys are never available at once. Ask interactively.")
        }
        return [try await run(PageRequest(request, account: account, purpose: purpose), profile: request.profile)]
    }

    private func run(_ request: PageRequest, profile: PasskeyProfile) async throws -> PasskeyEvaluation {
        guard profile.relyingPartyID == CeremonyServer.host else {
            throw PasskeyError(
                .unsupported,
                "A local page cannot use passkeys of \(profile.relyingPartyID). Use a profile for localhost, or a "
                    + "security key.")
        }
        let server = try CeremonyServer(request: request)
        defer { server.stop() }
        let address = server.address
        announce(address)
        let redirect = open == nil ? DesktopOpener().open(address) : nil
        server.whenPageOpens { [weak redirect] in redirect?.remove() }
        // Not a child task: an opener that waits for the browser to exit must not hold up the result.
        let opening = Task { [open] in await open?(address) }
        defer { withExtendedLifetime(redirect) { opening.cancel() } }
        return try await server.result()
    }
}
