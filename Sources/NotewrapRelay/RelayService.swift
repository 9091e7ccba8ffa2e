import Dispatch
import NotewrapHTTPServer
import NotewrapProtocol
import NotewrapSupport
import Synchronization

/// Serves a `Relay` over HTTP, and holds its long polls.
package final class RelayService: HTTPHandler {
    private typealias Reply = @Sendable (HTTPResponse) -> Void

    private let relay: Relay
    private let log: @Sendable (String) -> Void
    private let waiters: Waiters = Waiters()
    private let workers: [DispatchQueue] = (0..<4).map { DispatchQueue(label: "relay-\($0)") }
    private let turn: Atomic<Int> = Atomic(0)

    package init(relay: Relay, log: @escaping @Sendable (String) -> Void) { (self.relay, self.log) = (relay, log) }

    package func listen(host: String, port: Int, limits: HTTPServer.Limits = .init(bodySize: Limits.message)) throws
        -> HTTPServer
    {
        try HTTPServer(host: host, port: port, limits: limits, threads: 2, handler: self)
    }

    package func screen(_ head: HTTPRequest) -> HTTPResponse? {
        guard let route = Route(rawValue: head.path) else {
            return response(to: Refusal(.notFound, "This is a Notewrap relay, and it has no such route."))
        }
        guard head.method == route.method else {
            var response = response(to: Refusal(.wrongMethod, "This route takes \(route.method)."))
            response.headers["Allow"] = route.method
            return response
        }
        do {
            if route.needsToken { _ = try relay.session(Self.token(of: head)) }
            return nil
        } catch {
            return response(to: error)
        }
    }

    /// Strangers share one allowance. Each member has its own, so that a stolen device cannot use up its owner's.
    package func allowance(for head: HTTPRequest) -> Allowance {
        let route = Route(rawValue: head.path) ?? .health
        let session = route.needsToken ? try? relay.session(Self.token(of: head)) : nil
        return Allowance(bodySize: route.bodyLimit, sender: session?.member.bytes ?? [])
    }

    package func handle(_ request: HTTPRequest, reply: @escaping @Sendable (HTTPResponse) -> Void) {
        schedule { self.answer(request, mayWait: true, reply) }
    }

    private func schedule(_ work: @escaping @Sendable () -> Void) {
        workers[turn.wrappingAdd(1, ordering: .relaxed).newValue & (workers.count - 1)].async(execute: work)
    }

    private func answer(_ request: HTTPRequest, mayWait: Bool, _ reply: @escaping Reply) {
        guard let route = Route(rawValue: request.path) else { return reply(response(to: Refusal(.notFound, ""))) }
        let ask = { try self.relay.answer(route, token: Self.token(of: request), body: request.body) }
        do {
            let answer = try ask()
            if let account = answer.changed { waiters.wake(account) }
            if mayWait, let (account, seconds) = answer.wait {
                let ticket = waiters.add(account, seconds: seconds) {
                    self.schedule { self.answer(request, mayWait: false, reply) }
                }
                // An append between the read and the registration would have woken nobody.
                if (try? ask())?.wait == nil { waiters.wake(account, ticket: ticket) }
                return
            }
            let type = route == .health ? "text/plain" : Route.contentType
            reply(
                HTTPResponse(status: 200, contentType: type, body: answer.body, headers: ["Cache-Control": "no-store"]))
        } catch {
            reply(response(to: error))
        }
    }

    private func response(to error: any Error) -> HTTPResponse {
        guard let refusal = error as? Refusal else {
            log("storage failed: \("\(error)".printable)")
            return response(to: Refusal(.unavailable, "The relay cannot use its storage. Its log has the cause."))
        }
        return .error(refusal.status, code: refusal.code.rawValue, message: refusal.message)
    }

    private static func token(of request: HTTPRequest) -> Bytes? {
        guard let value = request.headers["authorization"], value.hasPrefix("Bearer ") else { return nil }
        return Bytes(base64URL: String(value.dropFirst(7)))
    }
}
