import NotewrapSupport

package struct HTTPRequest: Sendable {
    package var method: String
    package var path: String
    package var query: [String: String]
    /// Keyed by lowercase name.
    package var headers: [String: String]
    package var body: Bytes
    /// The other end of the connection.
    package var peer: Network?

    package init(
        method: String, path: String, query: [String: String] = [:], headers: [String: String] = [:], body: Bytes = []
    ) {
        self.method = method
        self.path = path
        self.query = query
        self.headers = headers
        self.body = body
    }
}

package struct HTTPResponse: Sendable {
    package var status: Int
    package var headers: [String: String]
    package var body: Bytes

    package init(status: Int, contentType: String, body: Bytes, headers: [String: String] = [:]) {
        self.status = status
        self.headers = headers.merging(["Content-Type": contentType]) { first, _ in first }
        self.body = body
    }

    /// `{"error": {"code", "message"}}`.
    package static func error(_ status: Int, code: String, message: String) -> HTTPResponse {
        let json: JSON = ["error": ["code": .string(code), "message": .string(message)]]
        return HTTPResponse(status: status, contentType: "application/json", body: Bytes(json.text.utf8))
    }
}

/// How large a request's body may be, and whose share of the server's memory it uses.
package struct Allowance: Sendable {
    package var bodySize: Int
    package let sender: Bytes
    /// What keeps someone who can act as many senders from taking a share for each.
    package let group: Bytes

    package init(bodySize: Int, sender: Bytes = [], group: Bytes = []) {
        (self.bodySize, self.sender, self.group) = (bodySize, sender, group)
    }
}

package enum Admission: Sendable {
    case admitted(Allowance)
    case refused(HTTPResponse)
}

/// Answers requests. All calls come on the server's threads, and must not block.
package protocol HTTPHandler: Sendable {
    /// Sees a request before its body is read. Returning a response refuses it.
    func screen(_ head: HTTPRequest) -> HTTPResponse?
    /// What the server calls. A handler that gives allowances screens here, so that it reads the head only once.
    func admit(_ head: HTTPRequest) -> Admission
    /// Calls `reply` exactly once, now or later, from any thread.
    func handle(_ request: HTTPRequest, reply: @escaping @Sendable (HTTPResponse) -> Void)
    /// Hears of every response, the server's own refusals too.
    func answered(_ path: String, status: Int, after time: Duration)
}

extension HTTPHandler {
    package func admit(_ head: HTTPRequest) -> Admission {
        screen(head).map(Admission.refused) ?? .admitted(Allowance(bodySize: .max))
    }

    package func answered(_ path: String, status: Int, after time: Duration) {}
}
