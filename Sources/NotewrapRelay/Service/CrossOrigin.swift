import NotewrapHTTPServer
import NotewrapProtocol

/// Lets a web page of any origin be a client. That gives a page nothing that a program lacks: the relay goes by tokens
/// and signatures, never by a cookie, and browsers send none to a server that answers like this.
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

    /// On any path, so that a page can go on to read the refusal of a wrong one.
    static func isPreflight(_ head: HTTPRequest) -> Bool {
        head.method == "OPTIONS" && head.headers["access-control-request-method"] != nil
    }
}
