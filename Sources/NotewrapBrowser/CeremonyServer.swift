import NotewrapHTTPServer
import NotewrapKeys

/// The loopback listeners of one ceremony.
struct CeremonyServer: Sendable {
    /// WebAuthn takes this name as a relying party, but no IP address.
    static let host: String = "localhost"

    private static let portAttempts: Int = 8
    /// Above every port that a browser refuses.
    private static let ports: ClosedRange<Int> = 10_081...65_535
    private static let farewellTimeout: Duration = .seconds(2)

    /// What the user must type on the site's page, if there is a site.
    let code: String?

    private let routes: CeremonyRoutes
    private let listeners: [HTTPServer]

    init(request: PageRequest, site: PasskeySite?) throws {
        let routes: CeremonyRoutes = CeremonyRoutes(request: request)
        let listeners: [HTTPServer] = try Self.listen(for: routes)
        let port: Int = listeners[0].port
        let detour: SiteDetour? = try site.map {
            try SiteDetour(through: $0, for: request, port: port, token: routes.token)
        }
        routes.port.store(port, ordering: .releasing)
        routes.detour.withLock { $0 = detour }
        self.routes = routes
        self.listeners = listeners
        code = detour?.code
    }

    /// The token is in the fragment, which a browser sends to no server and puts in no Referer.
    var address: String { "http://\(routes.authority)/#\(routes.token)" }

    /// Waits for the page's one result. The manager's timeout ends the wait by cancelling the task.
    func result() async throws -> PasskeyEvaluation {
        var results = routes.results.makeAsyncIterator()
        guard let result = await results.next() else { throw CancellationError() }
        // Stopping at once could cut off the reply that tells the page how things ended.
        await withTaskGroup(of: Void.self) { group in
            group.addTask { for await _ in routes.results {} }
            group.addTask { try? await Task.sleep(for: Self.farewellTimeout) }
            await group.next()
            group.cancelAll()
        }
        return try result.get()
    }

    /// Has `action` run whenever a page that holds the token asks what to do.
    func whenPageOpens(_ action: @escaping @Sendable () -> Void) { routes.onRequest.withLock { $0 = action } }

    func stop() { for listener in listeners { listener.stop() } }

    /// Takes the same port on both loopback addresses. A browser may try either, and another program that held the
    /// other one would be given the token. The port is drawn at random: the kernel would pick one that is free, which
    /// another user can arrange to be one for which they have left a script in the browser.
    private static func listen(for routes: CeremonyRoutes) throws -> [HTTPServer] {
        var limits = HTTPServer.Limits(bodySize: 16 * 1024)
        limits.connections = 64
        // Browsers send along the cookies of every other program that ever served on localhost.
        limits.connectionMemory = 128 * 1024
        func listener(_ address: String, port: Int) throws -> HTTPServer {
            try HTTPServer(host: address, port: port, limits: limits, handler: routes)
        }
        for _ in 0..<portAttempts {
            guard let four = try? listener("127.0.0.1", port: Int.random(in: ports)) else { continue }
            do {
                return [four, try listener("::1", port: four.port)]
            } catch let error as ListenError where error.lacksAddress {
                return [four]
            } catch {
                four.stop()
            }
        }
        throw PasskeyError(
            .operationFailed,
            "Cannot listen on localhost for the passkey page. Check that the loopback interface is up, and that no "
                + "program holds all of its ports.")
    }
}
