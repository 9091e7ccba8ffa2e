import NotewrapCrypto
import NotewrapHTTPServer
import NotewrapKeys
import NotewrapSupport
import Synchronization

/// Serves the page, which is the same for everyone, and the four calls that it makes with its token:
/// `/request` says what to ask, `/result` takes the one answer, `/done` says that the page has shown the outcome,
/// and `/watch` hangs until the ceremony ends.
///
/// With a detour, the page asks for no passkey. It sends the browser on to the site, and later hands in what came back.
final class CeremonyRoutes: HTTPHandler {
    private static let headers: [String: String] = [
        "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
            + "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
        "Cross-Origin-Opener-Policy": "same-origin",
        "Cross-Origin-Resource-Policy": "same-origin",
        "Cache-Control": "no-store",
        // With "no-referrer", a browser may send "Origin: null".
        "Referrer-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
    ]
    private static let assets: [String: (type: String, text: String)] = [
        "/": ("text/html", Page.html), "/page.css": ("text/css", Page.style),
        "/page.js": ("text/javascript", Page.script), "/notewrap-passkey": ("text/html", Page.html),
    ]
    /// A reloaded page leaves its watch behind, so old ones are let go before they use up the connections.
    private static let maximumWatches: Int = 4

    let token: String = SystemRandom().bytes(32).base64URL
    let port: Atomic<Int> = Atomic(0)
    /// Set before the token is given out.
    let detour: Mutex<SiteDetour?> = Mutex(nil)
    let onRequest: Mutex<@Sendable () -> Void> = Mutex({})
    /// Yields the result, and finishes once the page has shown it.
    let results: AsyncStream<Result<PasskeyEvaluation, PasskeyError>>

    private let request: PageRequest
    private let resultSink: AsyncStream<Result<PasskeyEvaluation, PasskeyError>>.Continuation
    private let isAnswered: Atomic<Bool> = Atomic(false)
    private let watches: Mutex<[@Sendable (HTTPResponse) -> Void]> = Mutex([])

    init(request: PageRequest) {
        self.request = request
        (results, resultSink) = AsyncStream.makeStream()
    }

    /// The host and the port at which the page is served.
    var authority: String {
        "\(detour.withLock { $0?.localHost } ?? CeremonyServer.host):\(port.load(ordering: .acquiring))"
    }

    func screen(_ head: HTTPRequest) -> HTTPResponse? {
        let host: String = authority
        // Another name means that a site has pointed its own DNS at this port.
        guard head.headers["host"] == host else { return Self.reply(403) }
        if head.method == "GET" { return Self.assets[head.path] == nil ? Self.reply(404) : nil }
        guard head.method == "POST" else { return Self.reply(405) }
        let offered = SecretBytes((head.headers["authorization"] ?? "").utf8)
        guard head.headers["origin"] == "http://" + host, offered == SecretBytes("Bearer \(token)".utf8) else {
            return Self.reply(403)
        }
        return nil
    }

    func handle(_ call: HTTPRequest, reply: @escaping @Sendable (HTTPResponse) -> Void) {
        switch (call.method, call.path) {
        case ("GET", let path):
            reply(Self.assets[path].map { Self.reply(200, type: $0.type, text: $0.text) } ?? Self.reply(404))
        case (_, "/request"):
            onRequest.withLock { $0() }
            let json: JSON = detour.withLock { $0?.json } ?? request.json
            reply(isAnswered.load(ordering: .acquiring) ? Self.reply(410) : Self.reply(200, text: json.text))
        case (_, "/result"):
            reply(accept(call.body))
        case (_, "/done"):
            reply(Self.reply(200))
            if isAnswered.load(ordering: .acquiring) { resultSink.finish() }
        case (_, "/watch"):
            let oldest = watches.withLock { watches in
                watches.append(reply)
                return watches.count > Self.maximumWatches ? watches.removeFirst() : nil
            }
            oldest?(Self.reply(200))
        default:
            reply(Self.reply(404))
        }
    }

    private func accept(_ body: Bytes) -> HTTPResponse {
        guard !isAnswered.exchange(true, ordering: .acquiringAndReleasing) else { return Self.reply(410) }
        let outcome: JSON
        do {
            resultSink.yield(.success(try evaluation(from: body)))
            outcome = ["state": "done"]
        } catch {
            resultSink.yield(.failure(error))
            outcome = ["state": error.category == .cancelled ? "cancelled" : "failed", "text": .string(error.message)]
        }
        return Self.reply(200, text: outcome.text)
    }

    private func evaluation(from body: Bytes) throws(PasskeyError) -> PasskeyEvaluation {
        guard let chosen = detour.withLock({ $0 }) else { return try request.evaluation(from: body) }
        return try chosen.evaluation(from: body)
    }

    private static func reply(_ status: Int, type: String = "application/json", text: String = "{}") -> HTTPResponse {
        HTTPResponse(status: status, contentType: type + "; charset=utf-8", body: Bytes(text.utf8), headers: headers)
    }
}
