import NotewrapHTTPServer
import NotewrapProtocol

/// Lets a web page of any origin be a client. The relay goes by tokens and signatures, never by a cookie, so a page gets
/// no member's rights. It does get its visitor's place in the network.
enum CrossOrigin {
    /// For every answer, refusals included.
    static let headers: [String: String] = [
        "Access-Control-Allow-Origin": "*", "Access-Control-Expose-Headers": "\(Route.usageHeader), Retry-After",
    ]

    static let preflightAnswer: HTTPResponse = HTTPResponse(
        status: 204, contentType: "text/plain", body: [],
        headers: [
            "Access-Control-Allow-Methods": "GET, POST",
            "Access-Control-Allow-Headers": "Authorization, Content-Type, \(Route.tokenHeader)",
            "Access-Control-Max-Age": "86400",
        ])

    /// A relay with open sign-up may count on being out of strangers' reach, and any page that is visited would get
    /// round that. Browsers put `Origin` on every POST.
    static func requireAllowed(_ head: HTTPRequest, on route: Route) throws {
        guard route == .signUp, head.headers["origin"] != nil else { return }
        throw Refusal(.fromWebPage, "A web page cannot create an account. Use 'notewrap init'.")
    }

    /// On any path, so that a page can go on to read the refusal of a wrong one.
    static func isPreflight(_ head: HTTPRequest) -> Bool {
        head.method == "OPTIONS" && head.headers["access-control-request-method"] != nil
    }
}
