import NotewrapKeys

/// Passkeys on a phone or in a password manager, reached through a page that this process serves on localhost.
///
/// With no site, the profile's relying party must be `localhost`. Any other page on localhost can ask for the same
/// passkeys, and gets their output if the user approves. With a site, they are that site's passkeys.
public struct BrowserAuthenticator: PasskeyAuthenticator {
    /// Shows the page at an address. It runs beside the ceremony, and is cancelled when that ends.
    public typealias Opener = @Sendable (_ address: String) async -> Void

    private let account: String?
    private let purpose: String?
    private let open: Opener?
    private let announce: @Sendable (String) -> Void
    private let site: PasskeySite?
    private let showCode: @Sendable (String) -> Void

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
        site = nil
        showCode = { _ in }
    }

    /// Uses a site's passkeys, through the ceremony page that it serves at `/passkey/`. The profile must have the
    /// site's host as its relying party, and that page's salt.
    ///
    /// - Parameters:
    ///   - site: Where the page is.
    ///   - account: The account that the page names, where a request names none.
    ///   - purpose: A sentence for the page that says what the passkey is wanted for.
    ///   - open: By default, runs `xdg-open`.
    ///   - announce: Gets the address first, to show it in case no browser opens. Keep it out of logs.
    ///   - showCode: Gets the code that the user must type on the page. Show it in your own window, never in a browser.
    public init(
        site: PasskeySite, account: String? = nil, purpose: String? = nil, open: Opener? = nil,
        announce: @escaping @Sendable (_ address: String) -> Void,
        showCode: @escaping @Sendable (_ code: String) -> Void
    ) {
        self.account = account
        self.purpose = purpose
        self.open = open
        self.announce = announce
        self.site = site
        self.showCode = showCode
    }

    private var relyingPartyID: String { site?.relyingPartyID ?? CeremonyServer.host }

    /// Never `supported`: only the browser knows, and asking it would open a page.
    public func capability(for profile: PasskeyProfile) async -> PasskeyCapability {
        profile.relyingPartyID == relyingPartyID ? .unknown : .unsupported
    }

    public func create(_ request: PasskeyCreationRequest) async throws -> PasskeyEvaluation {
        try await run(PageRequest(request, purpose: purpose))
    }

    /// The user picks one passkey in the browser, so there is one answer.
    public func evaluate(_ request: PasskeyEvaluationRequest) async throws -> [PasskeyEvaluation] {
        guard request.interaction == .interactive else {
            throw PasskeyError(.unsupported, "A browser's passkeys are never available at once. Ask interactively.")
        }
        return [try await run(PageRequest(request, account: account, purpose: purpose))]
    }

    private func run(_ request: PageRequest) async throws -> PasskeyEvaluation {
        guard request.profile.relyingPartyID == relyingPartyID else {
            throw PasskeyError(
                .unsupported,
                "A page on \(relyingPartyID) cannot use passkeys of \(request.profile.relyingPartyID). Give the "
                    + "authenticator that site, or use a security key.")
        }
        let server = try CeremonyServer(request: request, site: site)
        defer { server.stop() }
        let address = server.address
        announce(address)
        if let code = server.code { showCode(code) }
        let redirect = open == nil ? DesktopOpener().open(address) : nil
        server.whenPageOpens { [weak redirect] in redirect?.remove() }
        // Not a child task: an opener that waits for the browser to exit must not hold up the result.
        let opening = Task { [open] in await open?(address) }
        defer { withExtendedLifetime(redirect) { opening.cancel() } }
        return try await server.result()
    }
}
